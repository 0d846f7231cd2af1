#include "binder/from/profile.h"

#include <string.h>

#include "binder/finished/finished.h"
#include "catalog/profile.h"

static unsigned rate_of(struct binder *b, const struct syntax_table *node)
{
	static const char hint[] = "Write profile(99), for 99 samples a second on each busy CPU.";
	const struct bound_expr *x;
	struct value rate;

	if (!node->args.count)
		return PROFILE_DEFAULT_HZ;
	if (node->args.count > 1)
		bind_fail(b, node->span, hint, "wrong number of arguments for profile()");
	x = bind_alone(b, node->args.items[0]);
	if (!bound_evaluate(b, x, &rate) || !type_is_integer(rate.type) || x->unit || !rate.bits ||
	    rate.bits > PROFILE_MOST_HZ)
		bind_fail(b, node->args.items[0]->span, hint,
			  "profile() takes a whole number from 1 to %d", PROFILE_MOST_HZ);
	return (unsigned)rate.bits;
}

struct relation *bind_profile(struct binder *b, const struct syntax_table *node)
{
	unsigned hz = rate_of(b, node);

	if (b->catalog->has_user_stacks) {
		if (node->args.count)
			notes_add_once(b->diag->notes,
				       "profile has the file's samples, at their own rate");
		return bind_event(b, node->span, bind_find_event(b, node->span, "perf", "profile"));
	}
	if (catalog_has_only_events(b->catalog))
		bind_fail(b, node->span, NULL, "profile() samples the running machine, not a file");
	return bind_event(b, node->span, profile_event(b->arena, hz));
}

void relation_add_user_stack(struct binder *b, struct relation *table, struct bound_node *scan,
			     const struct field *task)
{
	const struct scan_column column = { .reading = READ_USER_STACK,
					    .field = task,
					    .type = TYPE_STACK };

	if ((!catalog_has_only_events(b->catalog) || (b->catalog->has_user_stacks && !task)) &&
	    !columns_find(b, &table->columns, "ustack"))
		relation_add(b, table,
			     (struct table_column){ .name = "ustack",
						    .value = scan_read(b, scan, column),
						    .declared = "stack",
						    .is_weak = true });
}

static bool holds_user_addresses(const struct event *event)
{
	return event->class == EVENT_UPROBE || event->class == EVENT_URETPROBE ||
	       !strcmp(event->name, "page_fault_user");
}

static struct bound_node *scan_of(const struct binder *b, const struct bound_expr *column)
{
	return b->slots.items[column->expr.column].maker;
}

static bool reads_user_event(const struct binder *b, const struct bound_expr *x)
{
	const struct bound_expr *source =
		x->expr.op == OP_COLUMN ? b->slots.items[x->expr.column].source : NULL;

	if (bound_source(b, x))
		return holds_user_addresses(scan_of(b, x)->node.scan.event);
	for (size_t i = 0; i < x->expr.args.count; i++)
		if (reads_user_event(b, bound_arg(x, i)))
			return true;
	return source && reads_user_event(b, source);
}

const struct bound_expr *bind_user_symbol(struct binder *b, struct span span,
					  const struct bound_expr *address)
{
	const struct scan_column *source = bound_source(b, address);

	/* The views of release 0.1.0 are bound as they were then. */
	if (catalog_has_only_events(b->catalog) || b->options->builtins.count)
		return NULL;
	bind_spend(b, span, address->size);
	if (!reads_user_event(b, address))
		return NULL;
	if (source && source->reading == READ_FIELD && type_is_integer(source->type))
		return bound_reread(b, span, address,
				    (struct scan_column){
					    .reading = READ_USER_SYMBOL,
					    .field = source->field,
					    .index = address->probed &&
						     !strcmp(address->probed->name, "caller"),
					    .type = TYPE_TEXT,
				    });
	notes_add_once(b->diag->notes,
		       "sym() names a user address only as the event has it: not after "
		       "arithmetic, ->, or a subquery that groups");
	return NULL;
}

const struct bound_expr *bound_user_symbol(struct binder *b, const struct bound_expr *address)
{
	const struct scan_column *source = bound_source(b, address);

	if (!source || source->reading != READ_FIELD)
		return NULL;
	LIST_EACH(column, scan_of(b, address)->node.scan.columns)
		if (column->reading == READ_USER_SYMBOL && column->field == source->field)
			return bound_reread(b, address->expr.span, address, *column);
	return NULL;
}
