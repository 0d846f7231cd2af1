/* binder/capture.c - CAPTURE: what the flight recorder keeps, and what freezes it. */
#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "binder/binder.h"

enum {
	LOOKUP_TERMS = 16 /* what finding an event counts for against the limit */
};

static void add_event(struct binder *b, struct capture *capture, struct span span,
		      const char *system, const char *name)
{
	const struct event *event = b->catalog->ops->find_event(b->catalog, system, name, b->diag);

	if (!event)
		bind_give_up(b, span);
	bind_spend(b, span, LOOKUP_TERMS + capture->events.count / 256);
	LIST_EACH(known, capture->events)
		if (*known == event)
			return;
	LIST_PUSH(b->arena, capture->events, event);
}

/* Of `ftrace`, only the marker is an event that can be enabled; the rest belong to tracers. */
static bool matches(const struct event_name *event, const char *system, const char *name)
{
	return strcmp(event->system, "ftrace") != 0 && !fnmatch(name, event->name, FNM_CASEFOLD) &&
	       (!system || !fnmatch(system, event->system, FNM_CASEFOLD));
}

/* `all` is listed for the first pattern that needs it. */
static void add_events(struct binder *b, struct capture *capture, const struct syntax *node,
		       struct event_names *all)
{
	const char *pattern = node->literal.text.bytes, *colon = strpbrk(pattern, ":.");
	const char *system =
		colon ? arena_text(b->arena, pattern, (size_t)(colon - pattern)) : NULL;
	const char *name = colon ? colon + 1 : pattern;
	bool found = false;

	if (!strpbrk(pattern, "*?[")) {
		add_event(b, capture, node->span, system, name);
		return;
	}
	if (!all->count && !b->catalog->ops->list_events(b->catalog, all, b->diag))
		bind_give_up(b, node->span);
	bind_spend(b, node->span, all->count * (1 + node->literal.text.length / 16));
	for (size_t i = 0; i < all->count; i++) {
		if (matches(&all->items[i], system, name)) {
			add_event(b, capture, node->span, all->items[i].system, all->items[i].name);
			found = true;
		}
	}
	if (!found)
		bind_fail(b, node->span, "SHOW TABLES lists the events.", "no event matches %s",
			  bind_shown(b, pattern));
}

static void add_pattern(struct binder *b, struct capture *capture, const struct syntax *node,
			struct event_names *all)
{
	static const char tracer[] = "function:";
	static const char name_bytes[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
					 "0123456789_.*?";
	const char *pattern = node->literal.text.bytes, *functions;

	if (node->literal.text.length > TEXT_KEY_BYTES)
		bind_fail(b, node->span, NULL, "a pattern cannot be longer than %d bytes",
			  TEXT_KEY_BYTES);
	if (strncasecmp(pattern, tracer, strlen(tracer)) != 0) {
		add_events(b, capture, node, all);
		return;
	}
	/* A blank, a colon or a leading digit would start a command of the function filter. */
	functions = pattern + strlen(tracer);
	if (!*functions || functions[strspn(functions, name_bytes)] ||
	    strchr("0123456789", *functions))
		bind_fail(b, node->span, "Write a name, with * and ? as wildcards.",
			  "%s is not a pattern of functions", bind_shown(b, functions));
	LIST_PUSH(b->arena, capture->functions, functions);
}

void refuse_capture(struct binder *b, struct span span)
{
	bind_fail(b, span, NULL,
		  "CAPTURE cannot go with a subquery in an expression, a set operation or a join "
		  "with a finished table");
}

static bool reads_tracer(const struct node *node)
{
	struct node *inputs[3];

	for (size_t i = node_inputs(node, inputs); i > 0; i--)
		if (reads_tracer(inputs[i - 1]))
			return true;
	return node->kind == NODE_SCAN && node->scan.event->tracer;
}

struct capture *bind_capture(struct binder *b, struct selection *s,
			     const struct syntax_capture *node, struct bound_node *rows)
{
	struct capture *capture = NEW(b->arena, struct capture);
	struct bound_exprs outputs = { 0 };
	struct event_names all = { 0 };

	if (b->catalog->is_recording)
		bind_fail(b, node->span, NULL, "CAPTURE needs a live kernel, not a recording");
	if (!relation_is_events(s->tables.items[0]))
		bind_fail(b, node->span, NULL, "CAPTURE needs events, not grouped or sorted rows");
	capture->span = node->span;
	LIST_EACH(pattern, node->patterns)
		add_pattern(b, capture, *pattern, &all);
	capture->is_frozen_by_process = reads_tracer(&rows->node);
	if (capture->is_frozen_by_process) {
		const struct bound_expr *start = s->tables.items[0]->start;

		if (!s->end)
			bind_fail(b, node->span, NULL, "CAPTURE needs rows that have a time");
		LIST_PUSH(b->arena, outputs, start ? start : s->end);
		LIST_PUSH(b->arena, outputs, s->end);
	}
	if (node->maximum) {
		const struct bound_expr *value = bind_expr(b, s, node->maximum);

		bound_need_row(b, value, "ON MAX");
		bound_need_integer(b, value, "ON MAX");
		LIST_PUSH(b->arena, outputs, value);
	}
	if (b->join_count || b->subqueries.count)
		refuse_capture(b, node->span);
	capture->rows = lay_out(b, rows, outputs);
	return capture;
}
