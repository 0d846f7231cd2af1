/*
 * sqlhist/compile.c - the triggers of the sqlhist dialect, which is translated word for word.
 *
 *     -n lat: SELECT e.next_pid AS pid, (e.TIMESTAMP - s.TIMESTAMP) AS delta
 *             FROM sched_waking AS s JOIN sched_switch AS e ON s.pid = e.next_pid
 *
 *     define        s:lat pid_t pid; u64 delta
 *     sched_waking  hist:keys=pid:lat__s1=common_timestamp
 *     sched_switch  hist:keys=next_pid:lat__e1=next_pid,lat__e2=common_timestamp-$lat__s1
 *                   :onmatch(sched.sched_waking).trace(lat,$lat__e1,$lat__e2)
 *
 * Each column is a variable and a field of the synthetic event. No planner takes part, since other
 * tools read the result and expect just this event.
 */
#include "sqlhist/compile.h"

#include <limits.h>
#include <string.h>

#include "base/escape.h"
#include "codegen/emit/trigger.h"

enum {
	/* The kernel never frees an entry, and its default of 2,048 is soon used up. */
	JOIN_ENTRIES = 16384,
	SHORTEST_PARAMETER = 2, /* the kernel refuses a shorter name in an action */
};

struct sqlhist_builder {
	struct arena *arena;
	struct diag *diag;
	const struct sqlhist_query *query;
	const struct sqlhist_options *options;
	struct program *program;
	const char *name;
	struct trigger triggers[SQLHIST_SIDES];
	LIST(struct operand) values; /* a variable for each column */
	bool uses_up_start;
};

static struct operand operand_of(const struct sqlhist_field *field)
{
	if (field->is_task_name)
		return (struct operand){ .kind = OPERAND_FIELD,
					 .name = "common_pid",
					 .modifier = MODIFIER_EXECNAME };
	return (struct operand){
		.kind = OPERAND_FIELD,
		.name = field->field->name,
		.modifier = field->in_microseconds ? MODIFIER_USECS : MODIFIER_NONE,
	};
}

/* NULL after an error. */
static const struct filter *filter_of(struct sqlhist_builder *b, const struct expr *condition)
{
	static const char *const relations[] = {
		[OP_EQUAL] = "==",	[OP_NOT_EQUAL] = "!=", [OP_LESS] = "<",
		[OP_LESS_EQUAL] = "<=", [OP_GREATER] = ">",    [OP_GREATER_EQUAL] = ">=",
		[OP_BIT_AND] = "&",	[OP_GLOB] = "~",
	};
	struct filter *filter = NEW(b->arena, struct filter);
	enum op op = condition->op;

	if (op == OP_AND || op == OP_OR || op == OP_NOT) {
		filter->kind = op == OP_AND ? FILTER_ALL : op == OP_OR ? FILTER_ANY : FILTER_NOT;
		LIST_EACH(arg, condition->args) {
			const struct filter *part = filter_of(b, *arg);

			if (!part)
				return NULL;
			LIST_PUSH(b->arena, filter->parts, part);
		}
		return filter;
	}
	filter->kind = FILTER_COMPARE;
	filter->field = b->query->tested.items[condition->args.items[0]->column].field->name;
	filter->relation = relations[op];
	filter->literal = condition->args.items[1]->constant;
	if (filter->literal.type != TYPE_TEXT || filter_can_quote(filter->literal.text))
		return filter;
	diag_query(b->diag, condition->span, "a filter cannot hold this string");
	diag_hint(b->diag, "It takes under %d bytes, no control characters, and one kind of quote.",
		  TEXT_KEY_BYTES);
	return NULL;
}

static bool add_step(struct sqlhist_builder *b, enum instance_id instance_id, const char *file,
		     struct buffer *text, const char *undo)
{
	if (text->length > COMMAND_BYTES)
		return diag_query(b->diag, NO_SPAN,
				  "a command would be longer than the kernel's %d bytes",
				  COMMAND_BYTES);
	LIST_PUSH(b->arena, b->program->install,
		  (struct step){ STEP_APPEND, instance_id, file, buffer_text(text), undo });
	return true;
}

static bool add_trigger(struct sqlhist_builder *b, enum sqlhist_side side,
			enum instance_id instance_id)
{
	const struct sqlhist_event *on = &b->query->events[side];
	struct trigger *trigger = &b->triggers[side];
	struct buffer text = { .arena = b->arena };

	if (trigger->keys.count > TRIGGER_KEYS)
		return diag_query(b->diag, NO_SPAN, "the kernel takes at most %d keys",
				  TRIGGER_KEYS);
	if (on->condition && !(trigger->filter = filter_of(b, on->condition)))
		return false;
	trigger_write(trigger, &text);
	return add_step(
		b, instance_id,
		arena_printf(b->arena, "events/%s/%s/trigger", on->event->system, on->event->name),
		&text, arena_printf(b->arena, "!%s", buffer_text(&text)));
}

static bool is_reserved_name(const char *name)
{
	return !strncmp(name, "histql_", strlen("histql_"));
}

static bool choose_instance(struct sqlhist_builder *b, enum instance_id *instance_id)
{
	const char *instance = b->options->instance;

	*instance_id = instance ? INSTANCE_MAIN : INSTANCE_TOP;
	if (!instance)
		return true;
	if (!instance[strspn(instance, ".")] || strpbrk(instance, "/\n") ||
	    strlen(instance) > NAME_MAX || is_reserved_name(instance))
		return diag_query(b->diag, NO_SPAN, "\"%s\" cannot be the name of an instance",
				  instance);
	b->program->instances[INSTANCE_MAIN] = instance;
	if (b->options->makes_instance)
		LIST_PUSH(b->arena, b->program->install,
			  (struct step){ .kind = STEP_INSTANCE, .instance_id = INSTANCE_MAIN });
	return true;
}

static bool make_histogram(struct sqlhist_builder *b)
{
	static const enum modifier modifiers[] = {
		[SQLHIST_HEX] = MODIFIER_HEX,
		[SQLHIST_SYM] = MODIFIER_SYM,
		[SQLHIST_SYM_OFFSET] = MODIFIER_SYM_OFFSET,
		[SQLHIST_SYSCALL] = MODIFIER_SYSCALL,
		[SQLHIST_EXECNAME] = MODIFIER_EXECNAME,
		[SQLHIST_LOG2] = MODIFIER_LOG2,
		[SQLHIST_BUCKETS] = MODIFIER_BUCKETS,
		[SQLHIST_COUNTER] = MODIFIER_NONE,
	};
	struct trigger *trigger = &b->triggers[SQLHIST_START];
	enum instance_id instance_id;

	LIST_EACH(column, b->query->columns) {
		struct operand operand = operand_of(&column->left);

		if (column->cast)
			operand.modifier = modifiers[column->cast];
		operand.constant = column->width;
		/* Every kernel knows a key by this name, and only later ones by the other. */
		if (column->left.field->kind == KIND_STACK)
			operand.name = "stacktrace";
		if (column->cast == SQLHIST_COUNTER)
			LIST_PUSH(b->arena, trigger->sums, operand);
		else
			LIST_PUSH(b->arena, trigger->keys, formula_of(operand));
	}
	if (!trigger->keys.count)
		return diag_query(b->diag, NO_SPAN,
				  "a histogram needs a column that is not a counter");
	if (trigger->sums.count > TRIGGER_SUMS)
		return diag_query(b->diag, NO_SPAN, "the kernel takes at most %d counters",
				  TRIGGER_SUMS);
	if (b->options->tracked)
		diag_note(b->diag, "warning: -m and -c have no effect without a join");
	return choose_instance(b, &instance_id) && add_trigger(b, SQLHIST_START, instance_id);
}

/* All triggers of the top level share their variables' names, so these carry the event's. */
static struct operand define_variable(struct sqlhist_builder *b, enum sqlhist_side side,
				      struct formula formula)
{
	struct trigger *trigger = &b->triggers[side];
	const char *name =
		arena_printf(b->arena, "%s__%c%zu", b->name, side == SQLHIST_START ? 's' : 'e',
			     trigger->variables.count + 1);

	LIST_PUSH(b->arena, trigger->variables, (struct variable){ name, formula });
	return (struct operand){ .kind = OPERAND_VARIABLE, .name = name };
}

static struct operand variable_for(struct sqlhist_builder *b, enum sqlhist_side side,
				   struct operand field)
{
	LIST_EACH(variable, b->triggers[side].variables) {
		const struct operand *known = &variable->formula.operands[0];

		if (variable->formula.count == 1 && known->modifier == field.modifier &&
		    !strcmp(known->name, field.name))
			return (struct operand){ .kind = OPERAND_VARIABLE, .name = variable->name };
	}
	return define_variable(b, side, formula_of(field));
}

/* As the second event's trigger names it in a formula. */
static struct operand operand_at_end(struct sqlhist_builder *b, const struct sqlhist_field *field)
{
	return field->side == SQLHIST_END ? operand_of(field)
					  : variable_for(b, SQLHIST_START, operand_of(field));
}

static struct operand value_of(struct sqlhist_builder *b, const struct sqlhist_column *column)
{
	struct formula formula = { .operators = { column->sign }, .count = 2 };

	if (!column->sign)
		return variable_for(b, column->left.side, operand_of(&column->left));
	formula.operands[0] = operand_at_end(b, &column->left);
	formula.operands[1] = operand_at_end(b, &column->right);
	b->uses_up_start |=
		column->left.side == SQLHIST_START || column->right.side == SQLHIST_START;
	return define_variable(b, SQLHIST_END, formula);
}

/*
 * The kernel checks for a start only if the end reads one of its variables, and uses the start
 * up only if that is in arithmetic. In this dialect, arithmetic on any fields uses it up.
 */
static void require_start(struct sqlhist_builder *b, bool traces)
{
	const struct operand pid = { .kind = OPERAND_FIELD, .name = "common_pid" };
	struct formula formula = { .operators = { '+' }, .count = 1 };
	bool reads_start = false;

	LIST_EACH(column, b->query->columns) {
		reads_start |= traces && column->left.side == SQLHIST_START;
		if (column->sign)
			formula.count = 2;
	}
	if (b->uses_up_start || (reads_start && formula.count == 1))
		return;
	formula.operands[0] = variable_for(b, SQLHIST_START, pid);
	(void)define_variable(b, SQLHIST_END, formula);
}

/* One .usecs makes the kernel take every time of that trigger in microseconds. */
static bool check_time_units(struct sqlhist_builder *b)
{
	bool seen[SQLHIST_SIDES][2] = { { false } };

	LIST_EACH(column, b->query->columns) {
		const struct sqlhist_field *both[] = { &column->left, &column->right };

		for (size_t i = 0; i < (column->sign ? 2U : 1U); i++) {
			bool *units = seen[both[i]->side];

			units[both[i]->in_microseconds] |=
				!strcmp(both[i]->field->name, "common_timestamp");
			if (units[0] && units[1])
				return diag_query(
					b->diag, both[i]->span,
					"an event's time cannot be in both ns and microseconds");
		}
	}
	return true;
}

static bool find_tracked(struct sqlhist_builder *b, struct action *handler)
{
	const char *wanted = b->options->tracked;

	for (size_t i = 0; i < b->query->columns.count; i++) {
		const struct sqlhist_column *column = &b->query->columns.items[i];
		struct operand value = b->values.items[i];

		if (strcmp(column->name, wanted) != 0)
			continue;
		if (column->left.field->layout != LAYOUT_INTEGER)
			return diag_query(b->diag, column->span, "-m and -c need a number");
		if (!column->sign && column->left.side == SQLHIST_START)
			value = define_variable(b, SQLHIST_END, formula_of(value));
		handler->handler = b->options->on_change ? ON_CHANGE : ON_MAX;
		handler->subject = value.name;
		return true;
	}
	return diag_query(b->diag, NO_SPAN, "no column is called \"%s\"", wanted);
}

static struct action *add_action(struct sqlhist_builder *b, struct action handler,
				 enum action_kind kind)
{
	struct action *action = arena_copy(b->arena, &handler, sizeof(handler));

	action->kind = kind;
	LIST_PUSH(b->arena, b->triggers[SQLHIST_END].actions, action);
	return action;
}

static bool add_saved(struct sqlhist_builder *b, struct action *action)
{
	const struct event *event = b->query->events[SQLHIST_END].event;
	char *list = arena_printf(b->arena, "%s", b->options->saved), *rest;

	for (char *name = strtok_r(list, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest)) {
		if (!event_field(event, name) && strcmp(name, "common_timestamp") != 0 &&
		    strcmp(name, "common_cpu") != 0)
			return diag_query(b->diag, NO_SPAN,
					  "event \"%s\" has no field \"%s\" to save", event->name,
					  name);
		LIST_PUSH(b->arena, action->parameters,
			  (struct operand){ .kind = OPERAND_FIELD, .name = name });
	}
	return action->parameters.count || diag_query(b->diag, NO_SPAN, "-S needs a field");
}

static bool add_actions(struct sqlhist_builder *b)
{
	const struct sqlhist_options *options = b->options;
	const struct event *start = b->query->events[SQLHIST_START].event;
	bool snapshots = options->snapshots || options->also_traces;
	bool traces = options->also_traces || (!snapshots && !options->saved);
	struct action handler = {
		.handler = ON_MATCH,
		.subject = arena_printf(b->arena, "%s.%s", start->system, start->name),
		.synthetic = b->name,
	};
	size_t variables = 0;

	require_start(b, traces);
	if (options->tracked && !find_tracked(b, &handler))
		return false;
	if (options->saved && !add_saved(b, add_action(b, handler, ACTION_SAVE)))
		return false;
	if (traces) {
		struct action *action = add_action(b, handler, ACTION_TRACE);

		LIST_EACH(value, b->values)
			LIST_PUSH(b->arena, action->parameters, *value);
	}
	if (snapshots)
		(void)add_action(b, handler, ACTION_SNAPSHOT);

	/* The kernel drops a variable too many with no error. */
	LIST_EACH(action, b->triggers[SQLHIST_END].actions)
		variables += ((*action)->handler != ON_MATCH) +
			     ((*action)->kind == ACTION_SAVE ? (*action)->parameters.count : 0);
	if (b->triggers[SQLHIST_START].variables.count > TRIGGER_VARIABLES ||
	    b->triggers[SQLHIST_END].variables.count + variables > TRIGGER_VARIABLES)
		return diag_query(b->diag, NO_SPAN,
				  "this needs more than the kernel's %d variables",
				  TRIGGER_VARIABLES);
	return true;
}

/* The kernel gives a sum or a difference the type of its left operand. */
static bool add_synthetic(struct sqlhist_builder *b)
{
	struct synthetic synthetic = { .name = b->name, .keeps_types = true };
	struct buffer text = { .arena = b->arena };
	size_t strings = 0;

	LIST_EACH(column, b->query->columns) {
		struct field *field = arena_copy(b->arena, column->left.field, sizeof(*field));

		/* The kernel gives the name a type with no length. */
		if (column->left.is_task_name)
			field->layout = LAYOUT_DYNAMIC_TEXT;
		if (field_is_array(field) && field->kind != KIND_STACK) {
			if (field->layout != LAYOUT_ARRAY || field->size > sizeof(uint64_t) ||
			    (field->size & (field->size - 1)))
				return diag_query(b->diag, column->span,
						  "an array cannot pass through a join");
			field->layout = LAYOUT_INTEGER;
		}
		if (field->layout == LAYOUT_CHARS && ++strings > SYNTHETIC_CHAR_ARRAYS)
			return diag_query(b->diag, column->span,
					  "the event would be too large to fire");
		field->name = column->name;
		LIST_PUSH(b->arena, synthetic.fields, field);
	}
	synthetic_write(&synthetic, &text);
	return add_step(b, INSTANCE_TOP, "dynamic_events", &text,
			arena_printf(b->arena, "-:synthetic/%s", b->name));
}

static bool make_join(struct sqlhist_builder *b)
{
	size_t length = strlen(b->name);

	if (!is_identifier(b->name) || length < SHORTEST_PARAMETER || length > LONGEST_NAME ||
	    is_reserved_name(b->name))
		return diag_query(b->diag, NO_SPAN, "\"%s\" cannot be the name of an event",
				  b->name) ||
		       diag_hint(
			       b->diag,
			       "Use %d to %d letters, digits and underscores, not starting with a "
			       "digit or histql_.",
			       SHORTEST_PARAMETER, LONGEST_NAME);
	if (b->options->instance)
		diag_note(b->diag, "warning: -B has no effect on a join");
	for (size_t side = 0; side < SQLHIST_SIDES; side++) {
		b->triggers[side].size = JOIN_ENTRIES;
		LIST_EACH(key, b->query->events[side].keys)
			LIST_PUSH(b->arena, b->triggers[side].keys, formula_of(operand_of(key)));
	}
	LIST_EACH(column, b->query->columns)
		LIST_PUSH(b->arena, b->values, value_of(b, column));
	return check_time_units(b) && add_actions(b) && add_synthetic(b) &&
	       add_trigger(b, SQLHIST_START, INSTANCE_TOP) &&
	       add_trigger(b, SQLHIST_END, INSTANCE_TOP);
}

bool sqlhist_compile(struct arena *arena, const struct sqlhist_query *query,
		     const struct sqlhist_options *options, struct program *program,
		     struct diag *diag)
{
	struct sqlhist_builder b = {
		.arena = arena,
		.diag = diag,
		.query = query,
		.options = options,
		.program = program,
		.name = options->name ? options->name : "Anonymous",
	};

	*program = (struct program){ 0 };
	if (!options->tracked && (options->saved || options->snapshots || options->also_traces))
		return diag_query(diag, NO_SPAN, "-s, -S and -T need -m or -c");
	return query->is_join ? make_join(&b) : make_histogram(&b);
}
