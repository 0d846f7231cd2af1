#include "codegen/builder.h"

#include <ctype.h>
#include <string.h>

#include "catalog/traits.h"

enum {
	HINT_BYTES = 24 /* a probe's field may have 32 */
};

const char *builder_name(struct builder *builder, const char *hint)
{
	struct buffer name = { .arena = builder->arena };
	const char *member = strrchr(hint, '>');

	for (hint = member ? member + 1 : hint; *hint && name.length < HINT_BYTES; hint++)
		if (isascii(*hint) &&
		    (isalpha(*hint) || (name.length && (isdigit(*hint) || *hint == '_'))))
			buffer_putc(&name, *hint);
	buffer_printf(&name, "%s_%u", name.length ? "" : "value", ++builder->names);
	return buffer_text(&name);
}

void builder_require(struct builder *builder, enum fact fact)
{
	if (builder->lowering.refusal || fact_holds(&builder->catalog->facts, fact))
		return;
	builder->lacks_feature = true;
	refuse(&builder->lowering, NO_SPAN, "this kernel lacks %s", fact_info(fact)->lacked);
}

struct synthetic *builder_synthetic(struct builder *builder, const char *name)
{
	struct synthetic *synthetic = NEW(builder->arena, struct synthetic);

	builder_require(builder, FACT_SYNTHETIC_EVENTS);
	synthetic->name = arena_printf(builder->arena, "%s_%s", builder->options->prefix, name);
	LIST_PUSH(builder->arena, builder->synthetics, synthetic);
	return synthetic;
}

/* Nothing attaches to somebody else's kprobe or uprobe. */
static bool event_takes_probe(const struct event *event)
{
	LIST_EACH(field, event->fields)
		if (field_has_trait(event, *field, TRAIT_PROBE_SITE))
			return false;
	return true;
}

static void describe_probe(struct builder *builder, struct probe_use *probe)
{
	const struct event *source = probe->source;
	struct event *event = &probe->event;
	bool returns = source->class == EVENT_KRETPROBE || source->class == EVENT_URETPROBE;
	const char *role = returns ? "return" : "entry";

	event->system = builder->options->prefix;
	event->class = event_is_probe(source) ? source->class : EVENT_EPROBE;
	event->sites = source->sites;
	if (event->class == EVENT_EPROBE) {
		struct probe_site site = { .location = arena_printf(builder->arena, "%s.%s",
								    source->system, source->name) };

		LIST_PUSH(builder->arena, event->sites, site);
		builder_require(builder, FACT_EVENT_PROBES);
		if (!event_takes_probe(source))
			refuse(&builder->lowering, NO_SPAN,
			       "%s is a probe, and the kernel cannot add comm or a string to one",
			       source->name);
		role = "fetch";
	}
	/* kprobe_profile lists misses by name alone, so the name needs the prefix too. */
	event->name = arena_printf(builder->arena, "%s_%s%zu", event->system, role,
				   builder->probes.count + 1);
	if (event->class == EVENT_KPROBE || event->class == EVENT_KRETPROBE) {
		builder_require(builder, FACT_KPROBES);
		LIST_PUSH(builder->arena, builder->program.kprobes, event->name);
	} else if (event->class != EVENT_EPROBE) {
		builder_require(builder, FACT_UPROBES);
	}
}

struct probe_use *builder_probe(struct builder *builder, const struct event *event)
{
	struct probe_use *probe;

	LIST_EACH(known, builder->probes)
		if ((*known)->source == event && event_is_probe(event))
			return *known;
	probe = NEW(builder->arena, struct probe_use);
	probe->source = event;
	describe_probe(builder, probe);
	LIST_PUSH(builder->arena, builder->probes, probe);
	return probe;
}

static struct fetch fetch_of(const struct leaf *leaf, size_t site)
{
	struct fetch fetch = { .origin = FETCH_TASK_NAME };

	if (!leaf->field)
		return fetch;
	if (leaf->field->fetches)
		fetch = leaf->field->fetches[site];
	else
		fetch = (struct fetch){ .origin = FETCH_FIELD, .name = leaf->field->name };
	if (leaf->reading != READ_FIELD && fetch.depth < FETCH_DEPTH) {
		fetch.offsets[fetch.depth++] = 0;
		fetch.from_user = leaf->reading == READ_USER_TEXT;
	}
	return fetch;
}

const struct field *probe_field(struct builder *builder, struct probe_use *probe,
				const struct leaf *leaf)
{
	struct fetch *fetches = NEW_ARRAY(builder->arena, struct fetch, probe->event.sites.count);
	struct field *field = NEW(builder->arena, struct field);

	for (size_t i = 0; i < probe->origins.count; i++)
		if (probe->origins.items[i].reading == leaf->reading &&
		    probe->origins.items[i].field == leaf->field)
			return probe->event.fields.items[i];
	if (leaf->type == TYPE_TEXT)
		*field = (struct field){ .layout = LAYOUT_DYNAMIC_TEXT,
					 .size = 4,
					 .kind = KIND_TEXT };
	else
		*field = *leaf->field;
	field->name = builder_name(builder, leaf->field ? leaf->field->name : "comm");
	field->declared = "";
	for (size_t site = 0; site < probe->event.sites.count; site++)
		fetches[site] = fetch_of(leaf, site);
	field->fetches = fetches;
	LIST_PUSH(builder->arena, probe->origins, *leaf);
	LIST_PUSH(builder->arena, probe->event.fields, field);
	return field;
}

void builder_step(struct builder *builder, struct steps *steps, struct step step)
{
	if (step.text && strlen(step.text) > COMMAND_BYTES)
		refuse(&builder->lowering, NO_SPAN,
		       "a command would be longer than the kernel's %d bytes", COMMAND_BYTES);
	builder->uses[step.instance_id] = true;
	LIST_PUSH(builder->arena, *steps, step);
}

static const char *event_file(struct builder *builder, const char *system, const char *event,
			      const char *file)
{
	return arena_printf(builder->arena, "events/%s/%s/%s", system, event, file);
}

void builder_trigger_step(struct builder *builder, struct steps *steps,
			  enum instance_id instance_id, const char *system, const char *event,
			  const char *command)
{
	builder_step(builder, steps,
		     (struct step){ STEP_APPEND, instance_id,
				    event_file(builder, system, event, "trigger"), command,
				    arena_printf(builder->arena, "!%s", command) });
}

void builder_plain_trigger(struct builder *builder, enum instance_id instance_id,
			   const char *system, const char *event, const char *command,
			   const struct filter *filter)
{
	struct buffer text = { .arena = builder->arena };

	buffer_puts(&text, command);
	if (filter) {
		buffer_puts(&text, " if ");
		filter_write(filter, &text);
	}
	builder_trigger_step(builder, &builder->after, instance_id, system, event,
			     buffer_text(&text));
}

void builder_enable(struct builder *builder, enum instance_id instance_id, const char *system,
		    const char *event, const struct filter *filter)
{
	struct buffer text = { .arena = builder->arena };

	if (filter) {
		filter_write(filter, &text);
		builder_step(builder, &builder->after,
			     (struct step){ STEP_APPEND, instance_id,
					    event_file(builder, system, event, "filter"),
					    buffer_text(&text), NULL });
	}
	builder_step(builder, &builder->after,
		     (struct step){ STEP_APPEND, instance_id,
				    event_file(builder, system, event, "enable"), "1", "0" });
}
