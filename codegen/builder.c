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

	builder_require(builder, FACT_HIST_TRIGGERS);
	builder_require(builder, FACT_SYNTHETIC_EVENTS);
	synthetic->name = arena_printf(builder->arena, "%s_%s", builder->options->prefix, name);
	LIST_PUSH(builder->arena, builder->synthetics, synthetic);
	return synthetic;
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
