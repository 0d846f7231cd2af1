/* readplan/encode.c - a read plan as JSON. decode.c has a function for each one here. */
#include "planner/functions.h"
#include "readplan/json.h"

static struct json_object *put_object(struct json_object *object, const char *key)
{
	return put_member(object, key, json_object_new_object());
}

static struct json_object *add_object(struct json_object *object, const char *list)
{
	return put_item(object, list, json_object_new_object());
}

static void put_symbols(struct json_object *object, const struct symbols *symbols)
{
	struct json_object *into = symbols ? put_object(object, "symbols") : NULL;

	if (!symbols)
		return;
	put_string(into, "separator", symbols->separator);
	for (size_t i = 0; i < symbols->count; i++) {
		struct json_object *symbol = add_object(into, "names");

		put_number(symbol, "value", symbols->items[i].value);
		put_string(symbol, "name", symbols->items[i].name);
	}
}

/* A real is stored by its bits, which no locale or rounding can change. */
static void encode_value(struct json_object *into, const struct value *value)
{
	put_name(into, "type", stored_types, value->type);
	if (value->type == TYPE_TEXT || value->type == TYPE_STACK)
		put_member(into, "text", encode_text(value->text));
	else if (value->type != TYPE_NULL)
		put_number(into, "bits", value->bits);
}

static void encode_expr(struct json_object *into, const struct expr *expr)
{
	put_string(into, "op", op_name(expr->op));
	put_name(into, "type", stored_types, expr->type);
	if (expr->op == OP_CONSTANT)
		encode_value(put_object(into, "value"), &expr->constant);
	if (expr->op == OP_COLUMN)
		put_number(into, "column", expr->column);
	if (expr->op == OP_CAST)
		put_number(into, "size", expr->size);
	if (expr->op == OP_SYMBOLIC)
		put_symbols(into, expr->symbols ? expr->symbols : expr->args.items[0]->symbols);
	LIST_EACH(arg, expr->args)
		encode_expr(add_object(into, "args"), *arg);
}

static void put_expr(struct json_object *object, const char *key, const struct expr *expr)
{
	if (expr)
		encode_expr(put_object(object, key), expr);
}

static void put_exprs(struct json_object *object, const char *key, struct exprs exprs)
{
	LIST_EACH(expr, exprs)
		encode_expr(add_object(object, key), *expr);
}

/* Of what the kernel evaluates, only the type is left to know. */
static void encode_input(struct json_object *into, const struct node *node, const struct expr *expr)
{
	if (node->input)
		encode_expr(into, expr);
	else
		put_name(into, "type", stored_types, expr->type);
}

static void encode_grouping(struct json_object *into, const struct node *node)
{
	LIST_EACH(key, node->grouping.keys)
		encode_input(add_object(into, "keys"), node, *key);
	LIST_EACH(aggregate, node->grouping.aggregates) {
		struct json_object *item = add_object(into, "aggregates");
		const struct value fraction = { .real = aggregate->fraction };

		put_string(item, "function", aggregator_name(aggregate->aggregator));
		put_name(item, "type", stored_types, aggregate->type);
		if (aggregate->argument)
			encode_input(put_object(item, "argument"), node, aggregate->argument);
		if (aggregate->by)
			encode_input(put_object(item, "by"), node, aggregate->by);
		if (node->input)
			put_expr(item, "filter", aggregate->filter);
		put_number(item, "fraction_bits", fraction.bits);
		put_number(item, "width", aggregate->width);
		put_flag(item, "distinct", aggregate->distinct);
	}
}

/* The lowest comes first. */
static void put_operators(struct json_object *object, const struct node *node)
{
	struct json_object *into;

	if (!node)
		return;
	put_operators(object, node->input);
	into = add_object(object, "operators");
	put_name(into, "operator", stored_operators, node->kind);
	switch (node->kind) {
	case NODE_FILTER:
		put_expr(into, "condition", node->condition);
		break;
	case NODE_PROJECT:
		put_exprs(into, "columns", node->projections);
		break;
	case NODE_LAG:
		put_expr(into, "value", node->lag.value);
		put_exprs(into, "partition", node->lag.partition);
		break;
	case NODE_AGGREGATE:
		encode_grouping(into, node);
		break;
	case NODE_SORT:
		LIST_EACH(key, node->order) {
			struct json_object *item = add_object(into, "order");

			put_expr(item, "value", key->expr);
			put_flag(item, "descending", key->descending);
		}
		break;
	case NODE_LIMIT:
		put_number(into, "limit", node->limit);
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
}

static void encode_partial(struct json_object *into, const struct partial *partial)
{
	put_expr(into, "condition", partial->condition);
	put_exprs(into, "keys", partial->keys);
	LIST_EACH(contribution, partial->contributions) {
		struct json_object *item = add_object(into, "contributions");

		put_number(item, "aggregate", contribution->aggregate);
		put_expr(item, "count", contribution->count);
		put_expr(item, "value", contribution->value);
		put_expr(item, "high", contribution->high);
		put_expr(item, "by", contribution->by);
		put_expr(item, "time", contribution->time);
	}
}

static void put_cells(struct json_object *object, const char *key, struct cells cells)
{
	LIST_EACH(cell, cells) {
		struct json_object *item = add_object(object, key);

		put_name(item, "format", stored_cells, cell->format);
		put_string(item, "label", cell->label);
		put_number(item, "longest", cell->longest);
	}
}

static void encode_table(struct json_object *into, const struct table *table, bool has_result)
{
	put_name(into, "instance", stored_instances, table->instance_id);
	put_string(into, "event", table->event);
	put_number(into, "position", table->position);
	put_string(into, "tag", table->tag);
	put_string(into, "purpose", table->purpose);
	put_flag(into, "drops_are_harmless", table->drops_are_harmless);
	put_flag(into, "counts_unreadable", table->counts_unreadable);
	put_cells(into, "keys", table->keys);
	put_cells(into, "sums", table->sums);
	put_cells(into, "saved", table->saved);
	put_number(into, "maxima", table->maxima);
	if (has_result && table->partial)
		encode_partial(put_object(into, "partial"), table->partial);
}

static void encode_audit(struct json_object *into, const struct audit *audit)
{
	put_name(into, "cause", stored_losses, audit->cause);
	put_number(into, "slack", audit->slack);
	LIST_EACH(term, audit->terms) {
		struct json_object *item = add_object(into, "terms");

		put_number(item, "table", term->table);
		put_flag(item, "entries", term->entries);
		put_member(item, "sign", json_object_new_int(term->sign));
	}
}

static void put_readings(struct json_object *object, const struct program *program, bool has_result)
{
	LIST_EACH(table, program->tables)
		encode_table(add_object(object, "tables"), table, has_result);
	LIST_EACH(audit, program->audits)
		encode_audit(add_object(object, "audits"), audit);
	LIST_EACH(kprobe, program->kprobes)
		put_item(object, "kprobes", encode_text(text_of(*kprobe)));
	LIST_EACH(fingerprint, program->fingerprints) {
		struct json_object *item = add_object(object, "fingerprints");

		put_string(item, "path", fingerprint->path);
		put_number(item, "value", fingerprint->value);
		put_flag(item, "is_program", fingerprint->is_program);
	}
}

static void put_steps(struct json_object *object, const char *key, struct steps steps)
{
	LIST_EACH(step, steps) {
		struct json_object *item = add_object(object, key);

		put_name(item, "step", stored_steps, step->kind);
		put_name(item, "instance", stored_instances, step->instance_id);
		put_string(item, "file", step->file);
		put_string(item, "text", step->text);
		put_string(item, "undo", step->undo);
	}
}

static void put_commands(struct json_object *object, const struct program *program)
{
	struct json_object *instances = put_object(object, "instances");

	put_string(object, "prefix", program->prefix);
	for (size_t i = 0; i < stored_instances.count; i++)
		put_string(instances, stored_instances.items[i], program->instances[i]);
	put_steps(object, "install", program->install);
	put_steps(object, "open", program->open);
}

static void encode_column(struct json_object *into, const struct view_column *column)
{
	put_string(into, "name", column->name);
	put_string(into, "declared", column->declared);
	put_name(into, "type", stored_types, column->type);
	put_name(into, "kind", stored_kinds, column->kind);
	put_name(into, "unit", stored_units, column->unit);
	put_symbols(into, column->symbols);
	put_flag(into, "is_task", column->is_task);
	put_flag(into, "is_alias", column->is_alias);
	put_flag(into, "is_total", column->is_total);
	put_flag(into, "is_key", column->is_key);
	put_flag(into, "only_grows", column->only_grows);
	put_flag(into, "log2_buckets", column->log2_buckets);
}

struct json_object *commands_document(const struct program *program)
{
	struct json_object *document = document_begin();

	put_commands(document, program);
	return document;
}

struct json_object *read_plan_document(const struct read_plan *plan)
{
	struct json_object *document = document_begin();

	LIST_EACH(column, plan->columns)
		encode_column(add_object(document, "columns"), column);
	put_operators(document, plan->root);
	put_readings(document, &plan->program, plan->root != NULL);
	LIST_EACH(input, plan->inputs) {
		struct json_object *item = add_object(document, "inputs");

		put_commands(item, *input);
		put_readings(item, *input, false);
	}
	return document;
}

void commands_encode(const struct program *program, struct buffer *out)
{
	document_end(commands_document(program), out);
}

void read_plan_encode(const struct read_plan *plan, struct buffer *out)
{
	document_end(read_plan_document(plan), out);
}
