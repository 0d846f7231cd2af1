/*
 * codegen/join/compat_calls.c - gives the system calls of 32-bit programs a NULL number.
 *
 * A 32-bit getpid has the number of a 64-bit writev. Only a probe can tell, so where a query reads
 * the number, the view `syscalls` becomes two joins:
 *
 *     sys_enter JOIN sys_exit UNLESS kprobe('ia32_sys_call')       as before, in triggers
 *     kprobe('ia32_sys_call') JOIN kretprobe('ia32_sys_call')      in the process, with no number
 */
#include "codegen/join/compat_calls.h"

#include "codegen/join/audit.h"
#include "planner/functions.h"
#include "planner/rules/rewrite.h"

/* The keys of the view's join. */
enum {
	KEY_TASK,
	KEY_NUMBER,
	KEYS,
};

/* Once the rules have run, a side is a scan, perhaps under a filter. */
static const struct node *scan_of(const struct side *side)
{
	return side->input->kind == NODE_FILTER ? side->input->input : side->input;
}

/* A call's own event never fires for a 32-bit program. */
static bool may_pair_compat(const struct node *node)
{
	return node->kind == NODE_PAIR && node->pair.names_calls &&
	       event_has_trait(scan_of(&node->pair.start)->scan.event, TRAIT_SYSCALL_ENTRY) &&
	       event_has_trait(scan_of(&node->pair.end)->scan.event, TRAIT_SYSCALL_EXIT);
}

static bool rejects_null_number(struct arena *arena, const struct side *side)
{
	struct exprs terms = { 0 };

	if (side->input->kind == NODE_FILTER)
		expr_split(arena, side->input->condition, &terms);
	LIST_EACH(term, terms)
		if (((*term)->op == OP_IN || op_function((*term)->op)->orders) &&
		    expr_equal((*term)->args.items[0], side->keys.items[KEY_NUMBER]))
			return true;
	return false;
}

static bool wants_compat(struct arena *arena, const struct node *node)
{
	return may_pair_compat(node) && !rejects_null_number(arena, &node->pair.end);
}

/* With `wanted`, only a join whose conditions let a NULL number through counts. */
static bool has_compat(struct arena *arena, const struct node *node, bool wanted)
{
	struct node *inputs[3];

	for (size_t i = node_inputs(node, inputs); i > 0; i--)
		if (has_compat(arena, inputs[i - 1], wanted))
			return true;
	return wanted ? wants_compat(arena, node) : may_pair_compat(node);
}

const struct compat_probes *compat_probes_for(struct arena *arena, const struct catalog *catalog,
					      const struct node *tree, struct diag *diag)
{
	if (!tree || !has_compat(arena, tree, false))
		return NULL;
	for (int fact = FIRST_COMPAT_FACT; fact <= LAST_COMPAT_FACT; fact++) {
		if (fact_holds(&catalog->facts, fact)) {
			struct compat_probes probes = compat_probes_new(arena, fact);

			return arena_copy(arena, &probes, sizeof(probes));
		}
	}
	if (catalog->facts.finder && sizeof(long) == sizeof(uint64_t))
		notes_add_once(diag->notes,
			       "warning: no probe can tell 32-bit programs apart here, so if any "
			       "run, syscalls gives their calls wrong names");
	return NULL;
}

bool compat_is_possible(struct arena *arena, const struct plan *plan)
{
	LIST_EACH(tree, plan->wholes)
		if (sizeof(long) == sizeof(uint64_t) && has_compat(arena, *tree, false))
			return true;
	return false;
}

static bool reads_raw_number(const struct catalog *catalog, const struct node *node)
{
	struct node *inputs[3];

	if (!catalog->is_recording && may_pair_compat(node))
		return false;
	for (size_t i = node_inputs(node, inputs); i > 0; i--)
		if (reads_raw_number(catalog, inputs[i - 1]))
			return true;
	if (node->kind != NODE_SCAN || (!event_has_trait(node->scan.event, TRAIT_SYSCALL_ENTRY) &&
					!event_has_trait(node->scan.event, TRAIT_SYSCALL_EXIT)))
		return false;
	LIST_EACH(column, node->scan.columns)
		if (column->field && column->field->kind == KIND_SYSCALL)
			return true;
	return false;
}

static bool names_call(const struct expr *expr)
{
	LIST_EACH(arg, expr->args)
		if (names_call(*arg))
			return true;
	return expr->op == OP_SYSCALL_NAME ||
	       (expr->op == OP_CONSTANT && expr->kind == KIND_SYSCALL);
}

static bool tree_names_calls(struct arena *arena, const struct node *tree)
{
	struct node *inputs[3], node = *tree;

	for (size_t i = node_inputs(tree, inputs); i > 0; i--) {
		struct expr_slots slots = node_exprs(arena, &node, i - 1);

		LIST_EACH(slot, slots)
			if (names_call(**slot))
				return true;
		if (tree_names_calls(arena, inputs[i - 1]))
			return true;
	}
	return node_joint_condition(tree) && names_call(node_joint_condition(tree));
}

enum misnaming compat_misnaming(struct arena *arena, const struct catalog *catalog,
				const struct plan *plan)
{
	/* A recording's calls have names only if its architecture is ours. */
	bool is_64_bit = catalog->is_recording
				 ? sizeof(long) == sizeof(uint64_t) && !catalog->syscalls
				 : catalog->facts.is_64_bit;
	enum misnaming found = MISNAMES_NOTHING;

	LIST_EACH(tree, plan->wholes) {
		if (!is_64_bit || !reads_raw_number(catalog, *tree))
			continue;
		if (tree_names_calls(arena, *tree))
			return MISNAMES_IN_QUERY;
		found = MISNAMES_IF_SHOWN;
	}
	return found;
}

void compat_warn_of_names(const struct catalog *catalog, struct diag *diag)
{
	notes_add_once(
		diag->notes,
		catalog->is_recording
			? "warning: a recording does not mark the calls of 32-bit programs, "
			  "so if any ran, theirs have wrong names"
			: "warning: the calls of 32-bit programs, if any run, have wrong names "
			  "in sys_enter and sys_exit; use the view syscalls");
}

static void add_column(struct arena *arena, struct node *scan, const char *field)
{
	LIST_PUSH(arena, scan->scan.columns,
		  (struct scan_column){ .field = event_field(scan->scan.event, field),
					.type = TYPE_SIGNED });
	scan->width++;
}

static struct exprs columns_of(struct arena *arena, const struct node *scan)
{
	struct exprs columns = { 0 };

	for (size_t i = 0; i < scan->width; i++)
		LIST_PUSH(arena, columns, expr_column(arena, i, scan->scan.columns.items[i].type));
	return columns;
}

static const struct expr *test_field(struct arena *arena, struct node *scan, const char *field,
				     enum op op, int64_t value)
{
	add_column(arena, scan, field);
	return expr_new(arena, op, TYPE_SIGNED, expr_column(arena, scan->width - 1, TYPE_SIGNED),
			expr_constant(arena, value_integer(TYPE_SIGNED, (uint64_t)value)));
}

/* The probe's events that pass `terms` and are of 32-bit calls. */
static struct node *only_compat(struct arena *arena, const struct compat_probes *probes,
				struct node *scan, struct exprs terms)
{
	struct exprs columns = columns_of(arena, scan);
	const struct expr *segment, *opcode;

	if (!probes->see_all_calls)
		return node_filtered(arena, scan, terms);
	segment = test_field(arena, scan, "cs", OP_NOT_EQUAL, CODE_SEGMENT_64);
	opcode = test_field(arena, scan, "opcode", OP_EQUAL, OPCODE_INT_80);
	LIST_PUSH(arena, terms, expr_new(arena, OP_OR, TYPE_SIGNED, segment, opcode));
	return node_projected(arena, node_filtered(arena, scan, terms), columns);
}

/* The rule task-exit may have given the join an UNLESS already, with the task as its one key. */
static void hide(struct arena *arena, const struct compat_probes *probes, struct pair *pair)
{
	struct node *scan = NEW(arena, struct node);

	*scan = (struct node){ .kind = NODE_SCAN,
			       .scan = { .event = probes->between, .alias = "compat" } };
	add_column(arena, scan, "common_pid");
	if (!pair->unless.input) {
		struct expr task = { .op = OP_COLUMN, .type = TYPE_SIGNED, .is_task = true };

		add_column(arena, scan, "id");
		LIST_PUSH(arena, pair->unless.keys, arena_copy(arena, &task, sizeof(task)));
		LIST_PUSH(arena, pair->unless.keys, expr_column(arena, KEY_NUMBER, TYPE_SIGNED));
		LIST_EACH(key, pair->start.keys)
			LIST_PUSH(arena, pair->unless_keys, *key);
	}
	pair->unless.input = node_union(arena, pair->unless.input,
					only_compat(arena, probes, scan, (struct exprs){ 0 }));
}

void compat_hide(struct arena *arena, const struct compat_probes *probes, struct node *node)
{
	struct node *inputs[3];

	for (size_t i = probes ? node_inputs(node, inputs) : 0; i > 0; i--)
		compat_hide(arena, probes, inputs[i - 1]);
	if (probes && may_pair_compat(node))
		hide(arena, probes, &node->pair);
}

static bool reads_null(const struct expr *expr, struct exprs columns)
{
	LIST_EACH(arg, expr->args)
		if (reads_null(*arg, columns))
			return true;
	return expr->op == OP_COLUMN && expr->column < columns.count &&
	       columns.items[expr->column]->op == OP_CONSTANT;
}

/* Makes the side read `probe`. Adds its columns, with NULL for the number, to the pair's `row`. */
static void move_to_probe(struct arena *arena, const struct compat_probes *probes,
			  const struct event *probe, struct side *side, struct exprs *row)
{
	const struct expr *null = expr_constant(arena, VALUE_NULL);
	struct node *scan = tree_copy(arena, scan_of(side));
	struct exprs columns = columns_of(arena, scan), terms = { 0 };

	scan->scan.event = probe;
	for (size_t i = 0; columns.items && i < columns.count; i++) {
		struct scan_column *column = &scan->scan.columns.items[i];

		/* The arguments mean nothing without the number. */
		if (column->reading == READ_ELEMENT ||
		    (column->task && reads_null(column->task, columns))) {
			*column =
				(struct scan_column){ .reading = READ_CPU, .type = TYPE_UNSIGNED };
			columns.items[i] = null;
		} else if (column->field && !column->field->fetches) {
			column->field = event_field(probe, column->field->name);
		}
	}
	LIST_EACH(column, columns)
		if (*column != null && (*column)->column == side->keys.items[KEY_NUMBER]->column)
			*column = null;
	if (side->input->kind == NODE_FILTER)
		expr_split(arena, expr_substitute(arena, side->input->condition, columns.items),
			   &terms);
	LIST_EACH(column, columns)
		LIST_PUSH(arena, *row,
			  *column == null ? null : expr_column(arena, row->count, (*column)->type));
	side->input = only_compat(arena, probes, scan, terms);
	/* A return probe fires only in the call that it was set for. */
	side->keys.count = probes->see_all_calls ? KEYS : KEY_NUMBER;
}

static struct node *compat_pairs(struct arena *arena, const struct compat_probes *probes,
				 const struct node *native)
{
	struct node *node = tree_copy(arena, native);
	struct exprs row = { 0 };

	node->pair = (struct pair){ .start = node->pair.start, .end = node->pair.end };
	move_to_probe(arena, probes, probes->entry, &node->pair.start, &row);
	move_to_probe(arena, probes, probes->exit, &node->pair.end, &row);
	LIST_PUSH(arena, row, expr_column(arena, node->width - 1, TYPE_SIGNED));
	return node_projected(arena, node, row);
}

void compat_replace(struct arena *arena, const struct compat_probes *probes, struct node *node)
{
	struct node *inputs[3];

	for (size_t i = probes ? node_inputs(node, inputs) : 0; i > 0; i--)
		compat_replace(arena, probes, inputs[i - 1]);
	if (!probes || !may_pair_compat(node))
		return;
	hide(arena, probes, &node->pair);
	if (wants_compat(arena, node))
		*node = *node_union(arena, tree_copy(arena, node),
				    compat_pairs(arena, probes, node));
}

struct node *compat_rows(struct builder *builder, const struct compat_probes *probes,
			 struct node *body)
{
	struct node *node = body;

	if (!probes || builder->engine == ENGINE_KERNEL || !has_compat(builder->arena, body, true))
		return NULL;
	while (node->input)
		node = node->input;
	if (!may_pair_compat(node)) {
		refuse(&builder->lowering, node->span,
		       "a call of a 32-bit program would have to be joined in the process");
		return NULL;
	}
	*node = *compat_pairs(builder->arena, probes, node);
	return body;
}

void compat_audit(struct join_builder *join, const struct compat_probes *probes,
		  const struct node *body)
{
	struct builder *builder = join->builder;

	if (!probes || builder->engine != ENGINE_KERNEL || builder->lowering.refusal ||
	    !has_compat(builder->arena, body, true))
		return;
	LIST_EACH(discard, join->discards)
		if (discard->triggers->event == probes->between)
			audit_all_as_lost(discard->triggers, LOSS_COMPAT_CALL);
}
