/* readplan/decode.c - JSON back into a read plan, with every index and type checked on the way. */
#include "parser/limits.h"
#include "planner/functions.h"
#include "readplan/check.h"
#include "readplan/json.h"

/* The types of the row that expressions are evaluated on. */
struct row_types {
	enum type *items;
	size_t count, capacity;
};

static enum type get_type(struct decoder *decoder, const struct json_object *object)
{
	return (enum type)get_name(decoder, object, "type", stored_types);
}

static const struct symbols *get_symbols(struct decoder *decoder, const struct json_object *object)
{
	const struct json_object *from = get_member(object, "symbols"), *item;
	LIST(struct symbol) names = { 0 };
	struct symbols *symbols;

	if (!from)
		return NULL;
	EACH_ITEM(item, from, "names")
		LIST_PUSH(decoder->arena, names,
			  (struct symbol){ get_number(decoder, item, "value", UINT64_MAX),
					   need_string(decoder, item, "name") });
	symbols = NEW(decoder->arena, struct symbols);
	*symbols = (struct symbols){ names.items, names.count,
				     get_string(decoder, from, "separator") };
	return symbols;
}

static struct value decode_value(struct decoder *decoder, const struct json_object *from)
{
	struct value value = { .type = get_type(decoder, from) };

	decoder_require(decoder, value.type != TYPE_HISTOGRAM);
	if (value.type == TYPE_TEXT || value.type == TYPE_STACK)
		value.text = decode_text(decoder, get_member(from, "text"));
	else
		value.bits = get_number(decoder, from, "bits", UINT64_MAX);
	return value;
}

static const struct expr *decode_expr(struct decoder *decoder, const struct json_object *from,
				      struct row_types row)
{
	const struct json_object *item;
	struct expr *expr;
	enum op op;

	decoder_require(decoder, op_named(need_string(decoder, from, "op"), &op));
	expr = expr_new(decoder->arena, op, get_type(decoder, from), NULL, NULL);
	if (op == OP_CONSTANT)
		expr->constant = decode_value(decoder, get_member(from, "value"));
	expr->column = (size_t)get_number(decoder, from, "column", SIZE_MAX);
	expr->size = (unsigned)get_number(decoder, from, "size", sizeof(uint64_t));
	expr->symbols = get_symbols(decoder, from);
	EACH_ITEM(item, from, "args")
		LIST_PUSH(decoder->arena, expr->args, decode_expr(decoder, item, row));
	decoder_require(decoder, expr_is_sound(expr, row.items, row.count));
	return expr;
}

static const struct expr *get_expr(struct decoder *decoder, const struct json_object *object,
				   const char *key, struct row_types row)
{
	const struct json_object *from = get_member(object, key);

	return from ? decode_expr(decoder, from, row) : NULL;
}

static struct exprs get_exprs(struct decoder *decoder, const struct json_object *object,
			      const char *key, struct row_types row)
{
	const struct json_object *item;
	struct exprs exprs = { 0 };

	EACH_ITEM(item, object, key)
		LIST_PUSH(decoder->arena, exprs, decode_expr(decoder, item, row));
	return exprs;
}

/* What the kernel evaluates becomes a column that is never read, and has the right type. */
static const struct expr *decode_input(struct decoder *decoder, const struct json_object *from,
				       const struct node *node, struct row_types row)
{
	if (!from)
		return NULL;
	return node->input ? decode_expr(decoder, from, row)
			   : expr_column(decoder->arena, 0, get_type(decoder, from));
}

/* Returns the types of its result. */
static struct row_types decode_grouping(struct decoder *decoder, const struct json_object *from,
					struct node *node, struct row_types row)
{
	const struct json_object *item;
	struct row_types result = { 0 };

	EACH_ITEM(item, from, "keys") {
		const struct expr *key = decode_input(decoder, item, node, row);

		LIST_PUSH(decoder->arena, node->grouping.keys, key);
		LIST_PUSH(decoder->arena, result, key->type);
	}
	EACH_ITEM(item, from, "aggregates") {
		const struct value fraction = { .bits = get_number(decoder, item, "fraction_bits",
								   UINT64_MAX) };
		struct aggregate aggregate = {
			.type = get_type(decoder, item),
			.argument = decode_input(decoder, get_member(item, "argument"), node, row),
			.by = decode_input(decoder, get_member(item, "by"), node, row),
			.filter = get_expr(decoder, item, "filter", row),
			.fraction = fraction.real,
			.width = get_number(decoder, item, "width", UINT64_MAX),
			.distinct = get_flag(item, "distinct"),
		};

		decoder_require(decoder, aggregator_named(need_string(decoder, item, "function"),
							  &aggregate.aggregator) &&
						 aggregate_is_sound(&aggregate));
		LIST_PUSH(decoder->arena, node->grouping.aggregates, aggregate);
		LIST_PUSH(decoder->arena, result, aggregate.type);
	}
	return result;
}

/* Changes `row` from the types of the operator's input to those of its result. */
static struct node *decode_operator(struct decoder *decoder, const struct json_object *from,
				    struct node *input, struct row_types *row)
{
	struct node *node = NEW(decoder->arena, struct node);
	const struct json_object *item;

	node->kind = (enum operator_kind)get_name(decoder, from, "operator", stored_operators);
	node->input = input;
	decoder_require(decoder, input || node->kind == NODE_AGGREGATE);
	switch (node->kind) {
	case NODE_FILTER:
		node->condition = decode_expr(decoder, get_member(from, "condition"), *row);
		break;
	case NODE_PROJECT:
		node->projections = get_exprs(decoder, from, "columns", *row);
		*row = (struct row_types){ 0 };
		LIST_EACH(column, node->projections)
			LIST_PUSH(decoder->arena, *row, (*column)->type);
		break;
	case NODE_LAG:
		node->lag.value = decode_expr(decoder, get_member(from, "value"), *row);
		node->lag.partition = get_exprs(decoder, from, "partition", *row);
		LIST_PUSH(decoder->arena, *row, node->lag.value->type);
		break;
	case NODE_AGGREGATE:
		*row = decode_grouping(decoder, from, node, *row);
		break;
	case NODE_SORT:
		EACH_ITEM(item, from, "order")
			LIST_PUSH(decoder->arena, node->order,
				  (struct sort_key){
					  decode_expr(decoder, get_member(item, "value"), *row),
					  get_flag(item, "descending"), false });
		break;
	case NODE_LIMIT:
		node->limit = get_number(decoder, from, "limit", UINT64_MAX);
		break;
	case NODE_DISTINCT:
	case NODE_CALLS:
	case NODE_SCAN:
	case NODE_STORED:
	case NODE_PAIR:
	case NODE_VALUES:
	case NODE_JOIN:
	case NODE_SPAN_JOIN:
	case NODE_INTERSECT:
	case NODE_EXCEPT:
	case NODE_WINDOW:
	case NODE_UNION:
		break;
	}
	node->width = row->count;
	return node;
}

static const struct partial *decode_partial(struct decoder *decoder, const struct json_object *from,
					    const struct node *target, struct row_types entry)
{
	struct partial *partial = NEW(decoder->arena, struct partial);
	const struct json_object *item;

	partial->target = target;
	partial->condition = get_expr(decoder, from, "condition", entry);
	partial->keys = get_exprs(decoder, from, "keys", entry);
	EACH_ITEM(item, from, "contributions")
		LIST_PUSH(decoder->arena, partial->contributions,
			  (struct contribution){
				  .aggregate =
					  (size_t)get_number(decoder, item, "aggregate", SIZE_MAX),
				  .count = get_expr(decoder, item, "count", entry),
				  .value = get_expr(decoder, item, "value", entry),
				  .high = get_expr(decoder, item, "high", entry),
				  .by = get_expr(decoder, item, "by", entry),
				  .time = get_expr(decoder, item, "time", entry),
			  });
	decoder_require(decoder, target && partial_is_sound(partial));
	return partial;
}

/* Adds their types to `entry`. */
static struct cells get_cells(struct decoder *decoder, const struct json_object *object,
			      const char *key, struct row_types *entry)
{
	const struct json_object *item;
	struct cells cells = { 0 };

	EACH_ITEM(item, object, key) {
		const struct cell cell = {
			.format = (enum cell_format)get_name(decoder, item, "format", stored_cells),
			.label = get_string(decoder, item, "label"),
			.longest = (size_t)get_number(decoder, item, "longest", UINT16_MAX),
		};

		LIST_PUSH(decoder->arena, cells, cell);
		LIST_PUSH(decoder->arena, *entry,
			  cell.format == CELL_TEXT    ? TYPE_TEXT
			  : cell.format == CELL_STACK ? TYPE_STACK
						      : TYPE_UNSIGNED);
	}
	return cells;
}

static enum instance_id get_instance(struct decoder *decoder, const struct json_object *object,
				     const struct program *program)
{
	size_t id = get_name(decoder, object, "instance", stored_instances);

	decoder_require(decoder, (id == INSTANCE_TOP) == !program->instances[id]);
	return (enum instance_id)id;
}

static struct table decode_table(struct decoder *decoder, const struct json_object *from,
				 const struct program *program, const struct node *target)
{
	const struct json_object *partial = get_member(from, "partial");
	struct row_types entry = { 0 };
	struct table table = {
		.instance_id = get_instance(decoder, from, program),
		.event = need_string(decoder, from, "event"),
		.position = (size_t)get_number(decoder, from, "position", SIZE_MAX),
		.tag = get_string(decoder, from, "tag"),
		.purpose = need_string(decoder, from, "purpose"),
		.drops_are_harmless = get_flag(from, "drops_are_harmless"),
		.counts_unreadable = get_flag(from, "counts_unreadable"),
		.maxima = (size_t)get_number(decoder, from, "maxima", MOST_COLUMNS),
	};

	table.keys = get_cells(decoder, from, "keys", &entry);
	LIST_PUSH(decoder->arena, entry, TYPE_UNSIGNED); /* hitcount */
	table.sums = get_cells(decoder, from, "sums", &entry);
	LIST_EACH(sum, table.sums)
		decoder_require(decoder, sum->format == CELL_NUMBER);
	for (size_t i = 0; i < table.maxima; i++)
		LIST_PUSH(decoder->arena, entry, TYPE_UNSIGNED);
	table.saved = get_cells(decoder, from, "saved", &entry);
	if (partial)
		table.partial = decode_partial(decoder, partial, target, entry);
	return table;
}

static struct audit decode_audit(struct decoder *decoder, const struct json_object *from,
				 const struct program *program)
{
	const struct json_object *item;
	struct audit audit = {
		.cause = (enum loss_cause)get_name(decoder, from, "cause", stored_losses),
		.slack = get_number(decoder, from, "slack", INT64_MAX),
	};

	EACH_ITEM(item, from, "terms") {
		const struct audit_term term = {
			.table = (size_t)get_number(decoder, item, "table", SIZE_MAX),
			.entries = get_flag(item, "entries"),
			.sign = json_object_get_int(get_member(item, "sign")),
		};

		decoder_require(decoder, term.table < program->tables.count &&
						 (term.sign == 1 || term.sign == -1));
		LIST_PUSH(decoder->arena, audit.terms, term);
	}
	return audit;
}

/* `target` is the aggregate that the tables fill, or NULL. */
static void get_readings(struct decoder *decoder, const struct json_object *object,
			 struct program *program, const struct node *target)
{
	struct json_object *item;

	EACH_ITEM(item, object, "tables")
		LIST_PUSH(decoder->arena, program->tables,
			  decode_table(decoder, item, program, target));
	EACH_ITEM(item, object, "audits")
		LIST_PUSH(decoder->arena, program->audits, decode_audit(decoder, item, program));
	EACH_ITEM(item, object, "kprobes")
		LIST_PUSH(decoder->arena, program->kprobes, decode_text(decoder, item).bytes);
	EACH_ITEM(item, object, "fingerprints")
		LIST_PUSH(decoder->arena, program->fingerprints,
			  (struct fingerprint){ need_string(decoder, item, "path"),
						get_number(decoder, item, "value", UINT64_MAX),
						get_flag(item, "is_program") });
}

static struct steps get_steps(struct decoder *decoder, const struct json_object *object,
			      const char *key, const struct program *program)
{
	const struct json_object *item;
	struct steps steps = { 0 };

	EACH_ITEM(item, object, key) {
		const struct step step = {
			.kind = (enum step_kind)get_name(decoder, item, "step", stored_steps),
			.instance_id = get_instance(decoder, item, program),
			.file = get_string(decoder, item, "file"),
			.text = get_string(decoder, item, "text"),
			.undo = get_string(decoder, item, "undo"),
		};

		decoder_require(decoder, step_is_sound(&step, program));
		LIST_PUSH(decoder->arena, steps, step);
	}
	return steps;
}

static void get_commands(struct decoder *decoder, const struct json_object *object,
			 struct program *program)
{
	const struct json_object *instances = get_member(object, "instances");

	*program = (struct program){ .prefix = need_string(decoder, object, "prefix") };
	for (size_t i = 0; i < stored_instances.count; i++)
		program->instances[i] = get_string(decoder, instances, stored_instances.items[i]);
	decoder_require(decoder, program->instances[INSTANCE_MAIN]);
	program->install = get_steps(decoder, object, "install", program);
	program->open = get_steps(decoder, object, "open", program);
}

static struct view_column decode_column(struct decoder *decoder, const struct json_object *from)
{
	return (struct view_column){
		.name = need_string(decoder, from, "name"),
		.declared = get_string(decoder, from, "declared"),
		.type = get_type(decoder, from),
		.kind = (enum kind)get_name(decoder, from, "kind", stored_kinds),
		.unit = (enum time_unit)get_name(decoder, from, "unit", stored_units),
		.symbols = get_symbols(decoder, from),
		.is_task = get_flag(from, "is_task"),
		.is_alias = get_flag(from, "is_alias"),
		.is_total = get_flag(from, "is_total"),
		.is_key = get_flag(from, "is_key"),
		.only_grows = get_flag(from, "only_grows"),
		.log2_buckets = get_flag(from, "log2_buckets"),
	};
}

static struct json_object *decode_commands(struct decoder *decoder, const struct json_object *from)
{
	get_commands(decoder, from, decoder->into.program);
	return commands_document(decoder->into.program);
}

static struct json_object *decode_plan(struct decoder *decoder, const struct json_object *from)
{
	struct read_plan *plan = decoder->into.plan;
	struct node *root = NULL, *lowest = NULL;
	const struct json_object *item;
	struct row_types row = { 0 };

	EACH_ITEM(item, from, "columns")
		LIST_PUSH(decoder->arena, plan->columns, decode_column(decoder, item));
	EACH_ITEM(item, from, "operators") {
		decoder_require(decoder, item_index < MOST_TERMS / 2);
		root = decode_operator(decoder, item, root, &row);
		lowest = lowest ? lowest : root;
	}
	plan->root = root;
	decoder_require(decoder,
			plan->columns.count && (!root || plan->columns.count == row.count));
	for (size_t i = 0; i < row.count; i++)
		decoder_require(decoder, type_fits(row.items[i], plan->columns.items[i].type));
	get_readings(decoder, from, &plan->program, lowest);
	EACH_ITEM(item, from, "inputs") {
		struct program *input = NEW(decoder->arena, struct program);

		get_commands(decoder, item, input);
		get_readings(decoder, item, input, NULL);
		LIST_PUSH(decoder->arena, plan->inputs, input);
	}
	return read_plan_document(plan);
}

enum decoding commands_decode(struct arena *arena, struct text json, struct program *program)
{
	struct decoder decoder = { .arena = arena, .into.program = program };

	return document_decode(&decoder, json, decode_commands);
}

enum decoding read_plan_decode(struct arena *arena, struct text json, struct read_plan *plan)
{
	struct decoder decoder = { .arena = arena, .into.plan = plan };

	return document_decode(&decoder, json, decode_plan);
}
