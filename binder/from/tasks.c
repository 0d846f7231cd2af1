/*
 * An attribute is a column of the scan that has the task's id. So it is looked up at that event's
 * moment, however much later its row is joined, sorted or shown.
 */
#include "binder/from/tasks.h"

#include <string.h>

static struct bound_node *maker_of(const struct binder *b, const struct bound_expr *column)
{
	return b->slots.items[column->expr.column].maker;
}

static struct bound_expr *attribute_of(struct binder *b, struct bound_node *scan,
				       enum task_attribute attribute, const struct bound_expr *id)
{
	const struct scan_column *source = bound_source(b, id);
	bool is_running = source && source->reading == READ_FIELD &&
			  !strcmp(source->field->name, "common_pid");

	return scan_read(b, scan,
			 (struct scan_column){ .reading = READ_TASK,
					       .index = attribute,
					       .task = is_running ? NULL : &id->expr,
					       .type = task_attribute_type(attribute) });
}

void relation_add_task(struct binder *b, struct relation *table, const struct bound_expr *id)
{
	static const char *const declared[TASK_ATTRIBUTES] = {
		[TASK_TGID] = "pid_t",	     [TASK_PPID] = "pid_t",   [TASK_UID] = "uid_t",
		[TASK_PROCESS] = "char[16]", [TASK_CMDLINE] = "text", [TASK_CGROUP] = "text",
		[TASK_CONTAINER] = "text",
	};

	for (enum task_attribute each = 0;
	     !catalog_has_only_events(b->catalog) && each < TASK_ATTRIBUTES; each++) {
		const char *name = task_attribute_name(each);

		if (declared[each] && !columns_find(b, &table->columns, name))
			relation_add(b, table,
				     (struct table_column){
					     .name = name,
					     .value = attribute_of(b, maker_of(b, id), each, id),
					     .declared = declared[each],
					     .is_weak = true });
	}
}

/* Whether `x` is plain arithmetic on the columns of one scan, or of none. */
static bool is_of_one_scan(const struct binder *b, const struct bound_expr *x,
			   struct bound_node **scan)
{
	const struct function *function = op_function(x->expr.op);

	if (x->expr.op == OP_COLUMN) {
		if (!bound_source(b, x) || (*scan && *scan != maker_of(b, x)))
			return false;
		*scan = maker_of(b, x);
		return true;
	}
	for (size_t i = 0; i < x->expr.args.count; i++)
		if (!is_of_one_scan(b, bound_arg(x, i), scan))
			return false;
	return x->expr.args.count <= TASK_ID_ARGUMENTS && function->evaluate &&
	       !function->makes_text && (x->expr.op != OP_CAST || x->expr.type != TYPE_TEXT);
}

const struct bound_expr *bind_task_call(struct binder *b, const struct selection *s,
					struct span span, const struct function *function,
					const struct bound_expr *id)
{
	const struct bound_expr *time = s->tables.count ? s->tables.items[0]->start : NULL;
	enum task_attribute attribute = 0;
	struct bound_node *scan = NULL;
	struct bound_expr *result;

	if (catalog_has_only_events(b->catalog))
		bind_fail(b, span, NULL, "%s() follows the running machine's tasks, not a file's",
			  function->name);
	bound_need_integer(b, id, arena_printf(b->arena, "%s()", function->name));
	bind_spend(b, span, id->size);
	/* A constant is looked up at the first table's event. */
	if (!is_of_one_scan(b, id, &scan) ||
	    (!scan && !(time && is_of_one_scan(b, time, &scan) && scan)))
		bind_fail(b, id->expr.span,
			  "Apply it where the event is read: before a grouping, a union or a LEFT "
			  "JOIN.",
			  "%s() needs a task id as one event has it", function->name);
	while (strcmp(task_attribute_name(attribute), function->name) != 0)
		attribute++;
	result = attribute_of(b, scan, attribute, id);
	result->expr.span = bind_place(b, span);
	result->scans = id->scans ? id->scans : s->tables.items[0]->tree->scans;
	result->traits |= id->traits & TRAIT_FINISHED;
	return result;
}

const struct bound_expr *bound_scoped_task(struct binder *b, const struct bound_expr *id)
{
	return b->options->in_cgroup ? attribute_of(b, maker_of(b, id), TASK_IN_CGROUP, id) : id;
}

const struct bound_expr *bound_in_scope(struct binder *b, struct span span,
					const struct bound_expr *task)
{
	if (b->options->scoped)
		return bound_new(b, span, OP_IN_SCOPE, TYPE_SIGNED, task, NULL);
	return bound_new(b, span, OP_NOT, TYPE_SIGNED,
			 bound_new(b, span, OP_IS_NULL, TYPE_SIGNED, task, NULL), NULL);
}
