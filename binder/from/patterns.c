/*
 * binder/from/patterns.c - 'ext4:*' as a table: all the events that match, with what they share.
 *
 * It is bound as one event, and so counts as one table. When the tree is laid out, its scan
 * becomes a UNION ALL of the real ones.
 */
#include <fnmatch.h>
#include <string.h>

#include "binder/binder.h"

enum {
	/* Each event gets a copy of the expressions above it. */
	MOST_COPIED_TERMS = 4 * MOST_TERMS
};

static const struct field name_field = {
	.name = "event", .declared = "text", .layout = LAYOUT_DYNAMIC_TEXT, .kind = KIND_TEXT
};

bool name_is_pattern(const char *name)
{
	return strpbrk(name, "*?[");
}

/* Those of histql's runs come and go, and one that is in use cannot be removed. */
static bool is_of_a_run(const struct event_name *name)
{
	static const char prefix[] = "histql_";

	return !strncmp(name->name, prefix, strlen(prefix));
}

static struct events find_matches(struct binder *b, struct span span, const char *system,
				  const char *name)
{
	struct events events = { 0 };
	struct event_names names;

	if (!b->catalog->ops->list_events(b->catalog, &names, b->diag))
		bind_give_up(b, span);
	if (strlen(system) + strlen(name) > MOST_NAME_PATTERN_BYTES)
		bind_fail(b, span, NULL, "a pattern of events can have %d bytes",
			  MOST_NAME_PATTERN_BYTES);
	for (const struct event_name *each = names.items; each < names.items + names.count;
	     each++) {
		if (fnmatch(system, each->system, FNM_CASEFOLD) ||
		    fnmatch(name, each->name, FNM_CASEFOLD) || is_of_a_run(each))
			continue;
		if (b->matched_events++ == MOST_MATCHED_EVENTS)
			bind_fail(b, span, NULL,
				  "the patterns of this statement match more than %d events",
				  MOST_MATCHED_EVENTS);
		LIST_PUSH(b->arena, events, bind_find_event(b, span, each->system, each->name));
	}
	return events;
}

static bool all_have(struct events events, const char *field)
{
	LIST_EACH(event, events)
		if (!event_field(*event, field))
			return false;
	return true;
}

/* A trace in text gives every event its whole message. */
static bool all_have_message(struct events events)
{
	LIST_EACH(event, events) {
		const struct field *text = event_field(*event, "text");

		if (!text || text->layout == LAYOUT_INTEGER || text->kind != KIND_TEXT)
			return false;
	}
	return true;
}

struct relation *bind_pattern(struct binder *b, struct span span, const char *system,
			      const char *name)
{
	struct events events = find_matches(b, span, system, name);
	struct event *shared = NEW(b->arena, struct event);
	struct relation *table;

	*shared = (struct event){ .system = "",
				  .name = arena_printf(b->arena, "%s:%s", system, name) };
	if (!events.count)
		bind_fail(b, span, "SHOW TABLES lists the events.", "no event matches %s",
			  bind_shown(b, shared->name));
	LIST_EACH(field, events.items[0]->fields)
		if (!strncmp((*field)->name, "common_", strlen("common_")) &&
		    all_have(events, (*field)->name))
			LIST_PUSH(b->arena, shared->fields, *field);
	LIST_PUSH(b->arena, shared->fields, &name_field);
	if (b->catalog->is_recording && all_have_message(events))
		LIST_PUSH(b->arena, shared->fields, event_field(events.items[0], "text"));
	table = bind_event(b, span, shared);
	table->tree->matches = events;
	return table;
}

/* The rows of one event, with the columns of `shared`. */
static struct node *arm_for(struct arena *arena, const struct node *shared,
			    const struct event *event)
{
	struct node *scan = NEW(arena, struct node), *project = NEW(arena, struct node);

	*scan = (struct node){ .kind = NODE_SCAN, .span = shared->span, .scan.event = event };
	*project = (struct node){
		.kind = NODE_PROJECT, .input = scan, .width = shared->width, .span = shared->span
	};
	LIST_EACH(column, shared->scan.columns) {
		struct scan_column own = *column;
		const struct expr *value = expr_column(arena, scan->width, own.type);

		if (own.field == &name_field) {
			value = expr_constant(arena, value_text(event->name, strlen(event->name)));
		} else {
			if (own.field)
				own.field = event_field(event, own.field->name);
			if (own.task)
				own.task = expr_substitute(arena, own.task,
							   project->projections.items);
			LIST_PUSH(arena, scan->scan.columns, own);
			scan->width++;
		}
		LIST_PUSH(arena, project->projections, value);
	}
	return project;
}

/* Balanced, so that no walk of it goes deep. */
static struct node *arms_for(struct arena *arena, const struct node *shared,
			     const struct event *const *events, size_t count)
{
	size_t half = count / 2;
	struct node *both;

	if (count == 1)
		return arm_for(arena, shared, *events);
	both = node_union(arena, arms_for(arena, shared, events, half),
			  arms_for(arena, shared, events + half, count - half));
	both->span = shared->span;
	return both;
}

void pattern_expand(struct binder *b, struct node *scan, struct events matches, size_t terms)
{
	b->copied_terms += terms * matches.count;
	if (b->copied_terms > MOST_COPIED_TERMS)
		bind_too_large(b, scan->span);
	scan->width = scan->scan.columns.count;
	*scan = *arms_for(b->arena, scan, matches.items, matches.count);
}
