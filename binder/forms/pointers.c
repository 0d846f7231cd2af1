#include "binder/forms/pointers.h"

#include <string.h>

#include "binder/calls.h"

#define READ_AT_EVENT "Memory is read as the event happens, at constant distances from its fields."

enum {
	MOST_BYTES = 64, /* of bytes() */
	STEP_WORK = 64,	 /* what a step counts for among a statement's terms */
};

/* A column of the catalog's, and where it is read. */
struct pointer {
	const struct probe_column *column;
	struct bound_node *scan;
	uint64_t scans;
};

static const struct bound_expr *is_good_pointer(struct binder *b, struct span span,
						struct bound_node *scan, const struct field *field)
{
	const struct bound_expr *pointer = scan_field(b, scan, field);
	bool is_wide = field->size == sizeof(uint64_t) ||
		       fact_holds(&b->catalog->facts, FACT_WIDE_REGISTERS);
	uint64_t first_error = bits_narrow(-(uint64_t)PROBE_BAD_POINTERS,
					   is_wide ? sizeof(uint64_t) : field->size, false);
	const struct bound_expr *above = bound_compare(b, span, OP_GREATER_EQUAL, pointer,
						       bound_integer(b, span, PROBE_BAD_POINTERS));
	const struct bound_expr *below =
		bound_compare(b, span, OP_LESS, pointer, bound_integer(b, span, first_error));

	return bound_new(b, span, OP_AND, TYPE_SIGNED, above, below);
}

struct bound_expr *bound_only_if(struct binder *b, struct span span,
				 const struct bound_expr *condition, const struct bound_expr *value)
{
	struct bound_expr *result = bound_new(b, span, OP_CASE, value->expr.type, condition, value);

	bound_append(b, result, bound_literal(b, span, VALUE_NULL));
	return result;
}

static void add_read_test(struct binder *b, struct span span, struct bound_node *scan,
			  const struct field *test, struct bound_exprs *guards)
{
	const struct bound_expr *failed;

	if (!fact_holds(&b->catalog->facts, FACT_STRING_SENTINELS)) {
		notes_add_once(b->diag->notes,
			       "warning: this kernel is not known to tell when it fails to read a "
			       "number, so one in a page that is not in memory is arbitrary");
		return;
	}
	failed = bound_new(b, span, OP_IS_NULL, TYPE_SIGNED, scan_field(b, scan, test), NULL);
	LIST_PUSH(b->arena, *guards, bound_new(b, span, OP_NOT, TYPE_SIGNED, failed, NULL));
}

struct bound_expr *bound_probed(struct binder *b, struct span span, struct bound_node *scan,
				const struct probe_column *column)
{
	struct bound_expr *value = NULL;
	struct bound_exprs guards = { 0 };

	for (size_t i = 0; i < column->part_count; i++) {
		struct bound_expr *part = scan_field(b, scan, column->parts[i]);

		value = value ? bound_new(b, span, OP_ADD, column->type, value, part) : part;
	}
	if (!value)
		value = bound_literal(b, span, VALUE_NULL);
	if (column->signed_size) {
		value = bound_new(b, span, OP_CAST, TYPE_SIGNED, value, NULL);
		value->expr.size = column->signed_size;
	}
	for (size_t i = 0; i < column->guard_count; i++)
		bound_split(b, is_good_pointer(b, span, scan, column->guards[i]), &guards);
	if (column->read_test)
		add_read_test(b, span, scan, column->read_test, &guards);
	if (guards.count)
		value = bound_only_if(b, span, bound_all(b, guards), value);
	value->expr.span = bind_place(b, span);
	value->expr.kind = column->kind;
	value->expr.symbols = column->symbols;
	value->probed = column;
	value->probe_scan = scan;
	return value;
}

/* `column` is what the catalog derived from `from`, or NULL after its error. */
static struct pointer derived(struct binder *b, struct span span, struct pointer from,
			      const struct probe_column *column)
{
	if (!column)
		bind_give_up(b, span);
	from.column = column;
	return from;
}

static struct pointer stepped(struct binder *b, struct span span, struct pointer from,
			      struct probe_step step)
{
	bind_spend(b, span, STEP_WORK);
	return derived(b, span, from, catalog_probe_step(b->catalog, from.column, &step, b->diag));
}

static struct bound_expr *value_of(struct binder *b, struct span span, struct pointer pointer)
{
	struct bound_expr *value = bound_probed(b, span, pointer.scan, pointer.column);

	value->scans = pointer.scans;
	value->name = pointer.column->name;
	return value;
}

static bool is_small_constant(struct binder *b, const struct bound_expr *x, int32_t *number)
{
	struct value value;

	if (!type_is_integer(x->expr.type) || !bound_evaluate(b, x, &value) ||
	    !type_is_integer(value.type) ||
	    (value_is_negative(&value) ? value.integer < -INT32_MAX : value.bits > INT32_MAX))
		return false;
	*number = (int32_t)value.integer;
	return true;
}

/* The other operand, if `x` adds a constant to one; else NULL. */
static const struct bound_expr *base_of_sum(struct binder *b, const struct bound_expr *x,
					    int32_t *number)
{
	if (x->probed || (x->expr.op != OP_ADD && x->expr.op != OP_SUBTRACT))
		return NULL;
	if (is_small_constant(b, bound_arg(x, 1), number)) {
		*number = x->expr.op == OP_ADD ? *number : -*number;
		return bound_arg(x, 0);
	}
	return x->expr.op == OP_ADD && is_small_constant(b, bound_arg(x, 0), number)
		       ? bound_arg(x, 1)
		       : NULL;
}

static struct bound_node *scan_of(const struct binder *b, const struct bound_expr *column)
{
	return b->slots.items[column->expr.column].maker;
}

bool is_followable(struct binder *b, const struct bound_expr *x)
{
	const struct scan_column *source = bound_source(b, x);
	int32_t number;
	const struct bound_expr *base = base_of_sum(b, x, &number);

	if (base)
		return is_followable(b, base);
	if (x->probed)
		return x->probed->path;
	return source && source->field && source->field->layout == LAYOUT_INTEGER &&
	       strncmp(source->field->name, "common_", strlen("common_")) != 0 &&
	       (source->reading == READ_FIELD || source->reading == READ_STORED ||
		is_pointed_text(source)) &&
	       !source->field->fetches && !event_is_probe(scan_of(b, x)->node.scan.event);
}

/* With `as_number`, what was added to it is bytes, as in its value; else it is elements, as in C.
 */
static struct pointer pointer_of(struct binder *b, const struct bound_expr *x, bool as_number)
{
	struct pointer pointer = { x->probed, x->probe_scan, x->scans };
	struct probe_step sum = { .kind = as_number || x->stride ? STEP_ADD_BYTES
								 : STEP_ADD_ELEMENTS };
	const struct bound_expr *base = base_of_sum(b, x, &sum.number);

	if (base)
		return stepped(b, x->expr.span, pointer_of(b, base, as_number), sum);
	if (x->probed)
		return pointer;
	pointer.scan = scan_of(b, x);
	return derived(b, x->expr.span, pointer,
		       catalog_probe_field(b->catalog, pointer.scan->node.scan.event,
					   bound_source(b, x)->field, b->diag));
}

static void need_followable(struct binder *b, struct span span, const struct bound_expr *x,
			    const char *user)
{
	const struct scan_column *source = bound_source(b, x);

	if (!is_followable(b, x))
		bind_fail(
			b, span,
			source && source->reading == READ_ELEMENT
				? "The kernel follows no element of an array. A system call's own "
				  "event, such as sys_enter_read, has each argument as a field."
				: READ_AT_EVENT,
			"%s needs an event's field, or a probe's argument or result", user);
}

const struct bound_expr *bind_member(struct binder *b, struct span span, const struct bound_expr *x,
				     const char *name)
{
	need_followable(b, span, x, "a member");
	return value_of(b, span,
			stepped(b, span, pointer_of(b, x, false),
				(struct probe_step){ STEP_MEMBER, .member = name }));
}

const struct bound_expr *bind_pointed_element(struct binder *b, struct span span,
					      const struct bound_expr *x,
					      const struct bound_expr *index)
{
	struct probe_step step = { .kind = STEP_ELEMENT };

	if (!is_followable(b, x))
		bind_fail(b, x->expr.span, NULL, "this is not an array field, nor a pointer");
	if (!is_small_constant(b, index, &step.number))
		bind_fail(b, index->expr.span, READ_AT_EVENT, "an index must be a small constant");
	return value_of(b, span, stepped(b, span, pointer_of(b, x, false), step));
}

static struct pointer cast_pointer(struct binder *b, struct span span, const struct bound_expr *x,
				   struct type_name type, bool as_number)
{
	return stepped(b, span, pointer_of(b, x, as_number),
		       (struct probe_step){ STEP_CAST, .type = type });
}

const struct bound_expr *bind_pointer_cast(struct binder *b, struct span span,
					   const struct bound_expr *x, struct type_name type)
{
	struct bound_expr *result;
	struct pointer pointer;

	need_followable(b, span, x, "a CAST to a pointer");
	pointer = cast_pointer(b, span, x, type, true);
	/* The event has the number already, and needs no probe for it. */
	result =
		x->expr.type == TYPE_UNSIGNED ? bound_copy(b, span, x) : value_of(b, span, pointer);
	result->expr.kind = KIND_POINTER;
	result->expr.symbols = NULL;
	result->name = NULL;
	result->probed = pointer.column;
	result->probe_scan = pointer.scan;
	result->stride = pointer.column->stride;
	return result;
}

const struct bound_expr *bind_sum(struct binder *b, struct span span, enum op op,
				  const struct bound_expr *x, const struct bound_expr *y)
{
	const struct bound_expr *pointer = x->stride || op != OP_ADD ? x : y;
	const struct bound_expr *count = pointer == x ? y : x;
	struct bound_expr *sum;

	if (!pointer->stride || count->stride || count->expr.kind == KIND_POINTER)
		return bound_arithmetic(b, span, op, x, y);
	bound_need_integer(b, count, "a pointer's arithmetic");
	sum = bound_new(b, span, op, TYPE_UNSIGNED, pointer,
			bound_arithmetic(b, span, OP_MULTIPLY, count,
					 bound_integer(b, span, pointer->stride)));
	sum->expr.kind = KIND_POINTER;
	sum->stride = pointer->stride;
	return sum;
}

const struct bound_expr *bind_probed_text(struct binder *b, struct span span,
					  const struct bound_expr *x, bool from_user)
{
	struct pointer pointer;

	need_followable(b, span, x, "reading text");
	pointer = pointer_of(b, x, false);
	return value_of(
		b, span,
		derived(b, span, pointer,
			catalog_probe_text(b->catalog, pointer.column, from_user, b->diag)));
}

struct bound_exprs bind_probed_address(struct binder *b, const struct bound_expr *x)
{
	struct pointer pointer = pointer_of(b, x, false);
	const struct probe_column *address = catalog_probe_address(b->catalog, x->probed, b->diag);
	struct bound_exprs words = { 0 };

	if (!address)
		bind_give_up(b, x->expr.span);
	if (address == x->probed)
		LIST_PUSH(b->arena, words, x);
	for (size_t i = 0; address != x->probed && i < address->part_count; i++) {
		struct probe_column *word = arena_copy(b->arena, address, sizeof(*word));

		word->parts[0] = address->parts[i];
		word->part_count = 1;
		pointer.column = word;
		LIST_PUSH(b->arena, words, value_of(b, x->expr.span, pointer));
	}
	return words;
}

const struct bound_expr *bind_bytes(struct binder *b, struct span span, struct bound_exprs args)
{
	struct bound_exprs call = { 0 };
	int32_t length = MOST_BYTES;
	struct pointer words;

	if (args.count != 2)
		bind_fail(b, span, NULL, "bytes() takes 2 arguments");
	need_followable(b, args.items[0]->expr.span, args.items[0], "bytes()");
	if (is_small_constant(b, args.items[1], &length) && (length < 1 || length > MOST_BYTES))
		bind_fail(b, args.items[1]->expr.span, "Read more with bytes(p + 64, n).",
			  "bytes() reads 1 to %d bytes", MOST_BYTES);
	words = cast_pointer(b, span, args.items[0], (struct type_name){ "u64", 1 }, true);
	LIST_PUSH(b->arena, call, args.items[1]);
	for (int32_t i = 0; i * (int32_t)sizeof(uint64_t) < length; i++)
		LIST_PUSH(b->arena, call,
			  value_of(b, span,
				   stepped(b, span, words,
					   (struct probe_step){ STEP_ELEMENT, .number = i })));
	return bind_function(b, span, &function_bytes, call);
}

bool is_kernel_variable(const struct syntax *node)
{
	return node->kind == SYNTAX_CALL && node->args.count == 1 &&
	       function_named(node->name, 1) == &function_kvar && !node->call->has_window &&
	       !node->call->distinct && !node->call->filter && !node->call->within;
}

const struct bound_expr *bind_kernel_variable(struct binder *b, struct selection *s,
					      const struct syntax *node, struct type_name *type)
{
	const struct bound_expr *name = bind_expr(b, s, node->args.items[0]);
	const struct relation *table = s->tables.count == 1 ? s->tables.items[0] : NULL;
	struct pointer at = { 0 };

	if (name->expr.op != OP_CONSTANT || name->expr.type != TYPE_TEXT)
		bind_fail(b, name->expr.span, NULL, "kvar() takes a name in quotes");
	if (!table || !relation_is_events(table) || !table->start ||
	    !bound_source(b, table->start) || scan_of(b, table->start)->matches.count)
		bind_fail(b, node->span, "Read it in a subquery of the event that it belongs to.",
			  "kvar() needs one table, whose ts is that of one event");
	at.scan = scan_of(b, table->start);
	at.scans = table->tree->scans;
	at = derived(b, node->span, at,
		     catalog_probe_variable(b->catalog, at.scan->node.scan.event,
					    arena_text(b->arena, name->expr.constant.text.bytes,
						       name->expr.constant.text.length),
					    type, b->diag));
	return value_of(b, node->span, at);
}
