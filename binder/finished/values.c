/* binder/finished/values.c - VALUES. A statement works each one out once, however often used. */
#include "binder/finished/finished.h"
#include "planner/scalar.h"

static void add_column(struct binder *b, struct relation *table, const struct bound_expr *value)
{
	const char *name = arena_printf(b->arena, "column%zu", table->columns.count + 1);

	relation_add(b, table,
		     (struct table_column){ .name = name, .value = value, .in_star = true });
}

static struct relation *table_new(struct binder *b, struct span span, struct bound_node *tree)
{
	struct relation *table = NEW(b->arena, struct relation);

	*table = (struct relation){ .span = span, .tree = tree, .finished = true };
	return table;
}

struct relation *bind_no_table(struct binder *b, struct span span)
{
	struct relation *table = table_new(b, span, bound_node_new(b, span, NODE_VALUES, NULL));

	table->tree->node.values = (struct values){ NEW(b->arena, struct value), 1 };
	return table;
}

const struct bound_expr *bind_alone(struct binder *b, const struct syntax *node)
{
	struct selection s = { 0 };

	selection_start(b, &s, bind_no_table(b, node->span));
	return bind_expr(b, &s, node);
}

/* Rows that only the executor can work out. Halving keeps the tree shallow. */
static struct relation *union_of_rows(struct binder *b, struct span span,
				      const struct bound_expr *const *cells, size_t rows,
				      size_t width)
{
	size_t half = rows / 2;
	struct relation *table;

	if (half) {
		table = union_of_rows(b, span, cells, half, width);
		return bind_union_all(
			b, span, table,
			union_of_rows(b, span, cells + half * width, rows - half, width));
	}
	table = bind_no_table(b, span);
	for (size_t i = 0; i < width; i++)
		add_column(b, table, cells[i]);
	return table;
}

static struct bound_exprs bind_cells(struct binder *b, struct syntax_rows rows)
{
	size_t width = rows.items[0].values.count;
	struct bound_exprs cells = { 0 };
	struct selection s;

	selection_start(b, &s, bind_no_table(b, rows.items[0].span));
	bind_limit_count(b, rows.items[0].span, width, "columns");
	LIST_EACH(row, rows) {
		if (row->values.count != width)
			bind_fail(b, row->span, NULL,
				  "this row has %zu value%s, and the first has %zu",
				  row->values.count, row->values.count == 1 ? "" : "s", width);
		LIST_EACH(node, row->values) {
			const struct bound_expr *cell = bind_expr(b, &s, *node);

			bound_need_row(b, cell, "VALUES");
			LIST_PUSH(b->arena, cells, cell);
		}
	}
	return cells;
}

/* Leaves an overflow to the executor, which reports it. */
static bool fold(struct binder *b, const struct bound_expr *x, struct value *value)
{
	struct value *args = NEW_ARRAY(b->arena, struct value, x->expr.args.count);

	for (size_t i = 0; i < x->expr.args.count; i++)
		if (!fold(b, bound_arg(x, i), &args[i]))
			return false;
	return !scalar_overflows(&x->expr, args) && scalar_apply(&x->expr, args, value);
}

/* Gives the cells of one column their common type, and returns an expression of that type. */
static const struct bound_expr *settle_column(struct binder *b, struct bound_exprs exprs,
					      struct value *cells, size_t width)
{
	struct bound_expr *model =
		bound_new(b, exprs.items[0]->expr.span, OP_COLUMN, TYPE_NULL, NULL, NULL);

	bound_take_type_of(b, model, exprs);
	for (size_t row = 0; row < exprs.count; row++) {
		struct value *cell = &cells[row * width], before = *cell;

		scalar_convert(cell, model->expr.type);
		if (value_compare(cell, &before))
			bind_fail(b, exprs.items[row]->expr.span, "CAST gives it the others' type.",
				  "this value does not fit the type of its column");
		model->is_mixed |=
			model->expr.type == TYPE_REAL && bound_may_be_integer(b, exprs.items[row]);
	}
	return model;
}

/* False if a cell cannot be worked out yet. */
static bool make_constant(struct binder *b, struct bound_exprs exprs, struct constant_table *made)
{
	size_t rows = made->select->rows.count, width = exprs.count / rows;
	struct value *cells = NEW_ARRAY(b->arena, struct value, exprs.count);
	struct bound_exprs column = { NEW_ARRAY(b->arena, const struct bound_expr *, rows), rows,
				      rows };

	for (size_t i = 0; i < exprs.count; i++)
		if (!fold(b, exprs.items[i], &cells[i]))
			return false;
	for (size_t i = 0; i < width; i++) {
		for (size_t row = 0; row < rows; row++)
			column.items[row] = exprs.items[row * width + i];
		LIST_PUSH(b->arena, made->columns, settle_column(b, column, cells + i, width));
	}
	made->values = (struct values){ cells, rows };
	return true;
}

static struct relation *use_constant(struct binder *b, const struct constant_table *constant)
{
	struct span span = constant->select->span;
	struct relation *table = table_new(b, span, bound_node_new(b, span, NODE_VALUES, NULL));

	table->tree->node.values = constant->values;
	LIST_EACH(each, constant->columns) {
		const struct bound_expr *model = *each;
		struct bound_expr *column =
			bound_node_column(b, table->tree, model->expr.type, NULL);

		column->expr.kind = model->expr.kind;
		column->unit = model->unit;
		column->is_mixed = model->is_mixed;
		add_column(b, table, column);
	}
	return table;
}

struct relation *bind_values(struct binder *b, const struct syntax_select *select)
{
	struct constant_table made = { .select = select };
	struct bound_exprs cells;

	bind_spend(b, select->span, b->constants.count / 64);
	LIST_EACH(constant, b->constants)
		if (constant->select == select)
			return use_constant(b, constant);
	cells = bind_cells(b, select->rows);
	if (!make_constant(b, cells, &made))
		return union_of_rows(b, select->span, cells.items, select->rows.count,
				     cells.count / select->rows.count);
	LIST_PUSH(b->arena, b->constants, made);
	return use_constant(b, &made);
}
