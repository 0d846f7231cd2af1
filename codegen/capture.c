/* codegen/capture.c - a ring of events in an instance of its own, and the rows that freeze it. */
#include <string.h>

#include "codegen/output_rows.h"

static void append(struct builder *builder, const char *file, const char *text, const char *undo)
{
	builder_step(builder, &builder->before,
		     (struct step){ STEP_APPEND, PLACE_CAPTURE, file, text, undo });
}

/* Before the triggers: an event goes to those who asked for it in that order. */
static void start_recording(struct builder *builder, const struct capture *capture)
{
	builder_require(builder, builder->catalog->features.snapshots,
			"snapshots (CONFIG_TRACER_SNAPSHOT)");
	builder->uses[PLACE_CAPTURE] = true;
	LIST_EACH(event, capture->events)
		append(builder,
		       arena_printf(builder->arena, "events/%s/%s/enable", (*event)->system,
				    (*event)->name),
		       "1", NULL);
	LIST_EACH(glob, capture->functions) {
		builder_require(builder, builder->catalog->features.function_tracer,
				"the function tracer (CONFIG_FUNCTION_TRACER)");
		/* A blank would start another pattern, and a colon a command. */
		if (!**glob ||
		    (*glob)[strspn(*glob, "abcdefghijklmnopqrstuvwxyz_.*?"
					  "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")] ||
		    strchr("0123456789", **glob))
			refuse(&builder->lowering, capture->span,
			       "a pattern of functions can hold only a name, * and ?");
		append(builder, "set_ftrace_filter", *glob, NULL);
	}
	if (capture->functions.count)
		append(builder, "current_tracer", "function", "nop");
}

/* Where only the rare latency below zero would need a formula of its own, it is no maximum. */
static struct variants contenders(struct lowering *lowering, const struct expr *expr)
{
	struct variants all = lower_value(lowering, expr), usual = { 0 };
	struct lowering trusting = *lowering;

	trusting.trusts_order = true;
	if (all.count < 2 || lower_value(&trusting, expr).count != 1)
		return all;
	LIST_EACH(variant, all)
		if (variant->term && variant->term->low >= 0)
			LIST_PUSH(lowering->arena, usual, *variant);
	return usual.count ? usual : all;
}

static void freeze_at_maximum(struct rows *rows, const struct expr *expr)
{
	struct builder *builder = rows->builder;
	struct arena *arena = builder->arena;
	struct variants variants = contenders(&builder->lowering, expr);
	struct action *action = NEW(arena, struct action);
	const struct term *term = NULL;
	const struct test *when = &test_true;
	struct stage *stage;

	LIST_EACH(variant, variants) {
		if (variant_is_null(variant))
			continue;
		if (term || !type_is_integer(expr->type))
			refuse(&builder->lowering, expr->span,
			       "the kernel can watch the maximum of one formula of integers");
		term = variant->term;
		when = variant->when;
	}
	if (!term) {
		refuse(&builder->lowering, expr->span, "the value of ON MAX is always NULL");
		return;
	}
	stage = chain_stage(rows->chain, test_and(arena, rows->pending, when), NULL);
	stage_add_key(rows->chain, stage, chain_lane(rows->chain, false));
	/* The kernel's maximum is unsigned, and 0 does not beat the 0 that it starts from. */
	if (can_be_negative(term, expr->type))
		term = term_offset(arena, term, SIGN_BIT);
	else if (term->low >= 0)
		term = term_offset(arena, term, 1);
	action->handler = ON_MAX;
	action->kind = ACTION_SNAPSHOT;
	action->subject = stage_define(rows->chain, stage, term, "most").operand.name;
	LIST_PUSH(arena, stage->trigger.actions, action);
	builder->program.maximum_event = arena_printf(arena, "synthetic/%s", rows->chain->name);
}

void capture_rows(struct rows *rows, const struct capture *capture)
{
	const struct pipeline *pipeline = rows->builder->lowering.pipeline;

	start_recording(rows->builder, capture);
	rows_relay(rows, PLACE_CAPTURE, "freeze");
	if (pipeline->width)
		freeze_at_maximum(rows, pipeline->row[0]);
	else
		builder_plain_trigger(rows->builder, PLACE_CAPTURE, "synthetic", rows->chain->name,
				      "snapshot:1", chain_filter(rows->chain, rows->pending));
}
