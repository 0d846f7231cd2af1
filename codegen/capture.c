/* codegen/capture.c - a ring of events in an instance of its own, and the rows that freeze it. */
#include <string.h>

#include "codegen/join/halves.h"
#include "codegen/modules.h"
#include "codegen/output_rows.h"

static void append(struct builder *builder, const char *file, const char *text, const char *undo)
{
	builder_step(builder, &builder->before,
		     (struct step){ STEP_APPEND, INSTANCE_CAPTURE, file, text, undo });
}

/* Comes before the triggers, so that the ring has an event before that event freezes it. */
void capture_start_recording(struct builder *builder, const struct capture *capture)
{
	builder_require(builder, FACT_SNAPSHOTS);
	builder->uses[INSTANCE_CAPTURE] = true;
	LIST_EACH(event, capture->events)
		pin_event(builder, INSTANCE_CAPTURE, *event);
	LIST_EACH(event, capture->events)
		append(builder,
		       arena_printf(builder->arena, "events/%s/%s/enable", (*event)->system,
				    (*event)->name),
		       "1", NULL);
	LIST_EACH(glob, capture->functions) {
		builder_require(builder, FACT_FUNCTION_TRACER);
		/* A blank would start another pattern, and a colon a command. */
		if (!**glob ||
		    (*glob)[strspn(*glob, "abcdefghijklmnopqrstuvwxyz_.*?"
					  "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")] ||
		    strchr("0123456789", **glob))
			refuse(&builder->lowering, capture->span,
			       "a pattern of functions can hold only a name, * and ?");
		append(builder, "set_ftrace_filter", *glob, NULL);
	}
	builder->program.captures_functions = capture->functions.count;
	if (capture->functions.count)
		append(builder, "current_tracer", "function", "nop");
}

/* Leaves out the variant for a negative latency, which is rare and is never the maximum. */
static struct variants candidate_variants(struct lowering *lowering, const struct expr *expr)
{
	struct variants all = lower_value(lowering, expr), usual = { 0 };
	struct lowering trusting = *lowering;

	trusting.trusts_order = true;
	if (all.count < 2 || lower_value(&trusting, expr).count != 1)
		return all;
	LIST_EACH(variant, all)
		if (variant->kexpr && variant->kexpr->low >= 0)
			LIST_PUSH(lowering->arena, usual, *variant);
	return usual.count ? usual : all;
}

static const char *save(struct join_builder *join, struct action *action, const struct kexpr *kexpr)
{
	const struct field *field = triggers_field(join->triggers, kexpr);
	const char *name = field ? field->name : "";

	LIST_PUSH(join->builder->arena, action->parameters,
		  (struct operand){ .kind = OPERAND_FIELD, .name = name });
	return name;
}

/* Keeps when and where the pair of each new maximum of the variable `subject` began and ended. */
static void save_pair(struct join_builder *join, struct hist_trigger *hist, const char *subject)
{
	struct builder *builder = join->builder;
	const struct pipeline *pipeline = builder->lowering.pipeline;
	struct action *action = NEW(builder->arena, struct action);

	*action = (struct action){ .handler = ON_MAX, .subject = subject, .kind = ACTION_SAVE };
	for (size_t i = 0; i < 2; i++) {
		struct saved_event *saved = &builder->program.frozen_pair[i];
		size_t table = i ? pipeline->last : 0;
		const struct kexpr *time = lower_common(&builder->lowering, table, READ_TIME, NULL);

		*saved = (struct saved_event){ .event = pipeline->tables.items[table].event };
		if (triggers_cut_field(join->triggers, time)) {
			saved->time_high =
				save(join, action, kexpr_high_half(builder->arena, time));
			time = kexpr_low_half(builder->arena, time);
		}
		saved->time = save(join, action, time);
		saved->cpu =
			save(join, action, lower_common(&builder->lowering, table, READ_CPU, NULL));
	}
	LIST_PUSH(builder->arena, hist->trigger.actions, action);
}

static bool is_pair(const struct join_builder *join)
{
	return join->builder->lowering.pipeline->links.count;
}

static struct hist_trigger *add_watcher(struct join_builder *join, const struct kpred *when)
{
	struct hist_trigger *hist = triggers_add_hist(join->triggers, when, NULL);

	hist_add_key(join->triggers, hist, triggers_context_key(join->triggers, false));
	return hist;
}

static void freeze_at_first(struct join_builder *join)
{
	struct builder *builder = join->builder;
	struct hist_trigger *hist;

	builder_plain_trigger(builder, INSTANCE_CAPTURE, "synthetic", join->triggers->name,
			      "snapshot:1", triggers_filter(join->triggers, join->pending));
	if (!is_pair(join))
		return;
	/* Only the first row beats the 0 that a maximum starts from. */
	hist = add_watcher(join, join->pending);
	save_pair(join, hist,
		  hist_define(join->triggers, hist, kexpr_constant(builder->arena, 1), "first")
			  .operand.name);
}

static void freeze_at_maximum(struct join_builder *join, const struct expr *expr)
{
	struct builder *builder = join->builder;
	struct arena *arena = builder->arena;
	struct variants variants = candidate_variants(&builder->lowering, expr);
	struct action *action = NEW(arena, struct action);
	const struct kexpr *kexpr = NULL;
	const struct kpred *when = &kpred_true;
	struct hist_trigger *hist;

	LIST_EACH(variant, variants) {
		if (variant_is_null(variant))
			continue;
		if (kexpr || !type_is_integer(expr->type))
			refuse(&builder->lowering, expr->span,
			       "the kernel can watch the maximum of one formula of integers");
		kexpr = variant->kexpr;
		when = variant->when;
	}
	if (!kexpr) {
		refuse(&builder->lowering, expr->span, "the value of ON MAX is always NULL");
		return;
	}
	hist = add_watcher(join, kpred_and(arena, join->pending, when));
	/* The kernel's maximum is unsigned, and 0 does not beat the 0 that it starts from. */
	if (can_be_negative(kexpr, expr->type))
		kexpr = kexpr_offset(arena, kexpr, SIGN_BIT);
	else if (kexpr->low >= 0)
		kexpr = kexpr_offset(arena, kexpr, 1);
	action->handler = ON_MAX;
	action->kind = ACTION_SNAPSHOT;
	action->subject = hist_define(join->triggers, hist, kexpr, "most").operand.name;
	if (is_pair(join))
		save_pair(join, hist, action->subject);
	LIST_PUSH(arena, hist->trigger.actions, action);
	builder->program.freezes_at_maximum = true;
}

void capture_rows(struct join_builder *join, const struct capture *capture)
{
	const struct pipeline *pipeline = join->builder->lowering.pipeline;

	capture_start_recording(join->builder, capture);
	join_forward(join, INSTANCE_CAPTURE, "freeze");
	if (pipeline->width)
		freeze_at_maximum(join, pipeline->row[0]);
	else
		freeze_at_first(join);
	join->builder->program.freezing_event =
		arena_printf(join->builder->arena, "synthetic/%s", join->triggers->name);
}
