/* The operators that give kept rows when an interval ends. */
#include "executor/exec_node.h"

static void values_flush(struct exec_node *self, bool last)
{
	const struct node *node = self->node;

	(void)last;
	for (size_t i = 0; i < node->values.rows && !self->context->failed; i++)
		exec_node_yield(self, node->values.cells + i * node->width);
}

struct exec_node *values_new(struct context *context)
{
	struct exec_node *values = NEW(&context->arena, struct exec_node);

	values->flush = values_flush;
	return values;
}

struct holder {
	struct exec_node base;
	struct kept_rows rows;
	size_t width;
};

static void holder_push(struct exec_node *self, const struct value *row)
{
	struct holder *holder = (struct holder *)self;

	if (!kept_rows_add(&holder->rows, row, holder->width))
		context_no_memory(self->context);
}

static void holder_flush(struct exec_node *self, bool last)
{
	const struct kept_rows *rows = &((struct holder *)self)->rows;

	(void)last;
	for (size_t i = 0; i < rows->count && !self->context->failed; i++)
		exec_node_yield(self, rows->items[i].values);
}

static void holder_clear(struct exec_node *self)
{
	kept_rows_free(&((struct holder *)self)->rows);
}

struct exec_node *holder_new(struct context *context, size_t width)
{
	struct holder *holder = NEW(&context->arena, struct holder);

	holder->base = (struct exec_node){ .push = holder_push,
					   .flush = holder_flush,
					   .clear = holder_clear };
	holder->width = width;
	return &holder->base;
}
