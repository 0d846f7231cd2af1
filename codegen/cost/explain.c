/* codegen/cost/explain.c - a plan's costs beside those of the other engine. */
#include "codegen/cost/cost.h"

#include <inttypes.h>

#include "base/escape.h"

enum {
	MOST_NAMED_EVENTS = 4,
	ROUNDING = 50,
};

static uint64_t rounded(uint64_t instructions)
{
	return (instructions + ROUNDING / 2) / ROUNDING * ROUNDING;
}

static void write_costs(const struct costs *costs, struct buffer *out)
{
	size_t count = costs->events.count;

	if (count > MOST_NAMED_EVENTS) {
		buffer_printf(out,
			      "about %" PRIu64 " instructions on average for each of %zu events\n",
			      rounded(costs_total(costs) / count), count);
		return;
	}
	buffer_printf(out, "about %" PRIu64 " instructions", rounded(costs_total(costs)));
	for (size_t i = 0; i < count; i++) {
		const struct event_cost *cost = &costs->events.items[i];

		if (count > 1)
			buffer_printf(out, "%s %" PRIu64, i ? "," : ":",
				      rounded(cost->in_triggers + cost->in_ring));
		buffer_puts(out, " for each ");
		escape_terminal(out, text_of(cost->name));
	}
	buffer_putc(out, '\n');
}

struct other_engine costs_of_other_engine(struct arena *arena, struct catalog *catalog,
					  const struct plan *plan)
{
	struct other_engine other = { .name = plan->has_cut ? "user" : "kernel" };
	struct compile_options options = plan->options;
	const struct plan *compiled;

	if (mode_is_unattended(options.mode) || options.is_recorded)
		return (struct other_engine){ 0 };
	options.engine = plan->has_cut ? ENGINE_USER : ENGINE_KERNEL;
	compiled =
		compile_together(arena, catalog, plan->queries, &options, NEW(arena, struct diag));
	if (compiled)
		other.costs = compiled->program.costs;
	return other;
}

void costs_explain(struct arena *arena, struct catalog *catalog, const struct plan *plan,
		   struct buffer *out)
{
	struct other_engine other;

	if (!plan->program.costs.events.count)
		return;
	buffer_puts(out, "cost: ");
	write_costs(&plan->program.costs, out);
	other = costs_of_other_engine(arena, catalog, plan);
	if (!other.name)
		return;
	buffer_printf(out, "with --engine %s: ", other.name);
	if (other.costs.events.count)
		write_costs(&other.costs, out);
	else
		buffer_puts(out, "refused\n");
}
