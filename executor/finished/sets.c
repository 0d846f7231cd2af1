/* INTERSECT and EXCEPT. Rows come out ascending, as groups do. */
#include <stdlib.h>

#include "executor/exec_node.h"

struct member {
	struct map_entry entry;
	bool in_first, in_second;
};

struct set_operation {
	struct exec_node base;
	struct second_input second;
	struct map members;
};

static struct member *member_of(struct set_operation *set, const struct value *row)
{
	struct map_entry *entry;
	uint64_t hash = 0;

	for (size_t i = 0; i < set->members.key_width; i++)
		hash = hash_add(hash, &row[i]);
	entry = map_find(&set->members, hash, row);
	if (!entry)
		entry = map_add(&set->members, hash, row);
	if (!entry)
		context_no_memory(set->base.context);
	return (struct member *)entry;
}

static void push_first(struct exec_node *self, const struct value *row)
{
	struct member *member = member_of((struct set_operation *)self, row);

	if (member)
		member->in_first = true;
}

static void push_second(struct exec_node *self, const struct value *row)
{
	struct member *member = member_of((struct set_operation *)second_input_owner(self), row);

	if (member)
		member->in_second = true;
}

static void set_flush(struct exec_node *self, bool last)
{
	const struct map *members = &((struct set_operation *)self)->members;
	struct map_entry **sorted = map_sorted(members);

	(void)last;
	if (!sorted)
		context_no_memory(self->context);
	for (size_t i = 0; sorted && i < members->count; i++) {
		const struct member *member = (struct member *)sorted[i];

		if (member->in_first && member->in_second == (self->node->kind == NODE_INTERSECT))
			exec_node_yield(self, member->entry.key.values);
	}
	free(sorted);
}

static void set_clear(struct exec_node *self)
{
	map_clear(&((struct set_operation *)self)->members);
}

struct exec_node *set_operation_new(struct context *context, const struct node *node,
				    struct exec_node **second)
{
	struct set_operation *set = NEW(&context->arena, struct set_operation);

	set->base =
		(struct exec_node){ .push = push_first, .flush = set_flush, .clear = set_clear };
	set->second = (struct second_input){ .base.push = push_second, .owner = &set->base };
	set->members =
		(struct map){ .key_width = node->width, .entry_size = sizeof(struct member) };
	*second = &set->second.base;
	return &set->base;
}
