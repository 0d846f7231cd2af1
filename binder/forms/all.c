/* binder/forms/all.c - SELECT ALL, max(ALL x) and GROUP BY ALL. The word is not reserved. */
#include <strings.h>

#include "binder/forms/forms.h"

enum {
	TEXT_BYTES_PER_TERM = 4
};

static bool has_column_all(struct binder *b, const struct selection *s)
{
	const struct table_column *result = columns_find(b, &s->results, "all");

	LIST_EACH(table, s->tables)
		if (columns_find(b, &(*table)->columns, "all"))
			return true;
	return result && result->is_alias && s->aliases != ALIASES_HIDDEN;
}

static const struct syntax_item *with_column_all(struct binder *b, const struct selection *s,
						 struct span span)
{
	if (!has_column_all(b, s))
		return NULL;
	bind_spend(b, span, (span.end - span.start) / TEXT_BYTES_PER_TERM);
	return syntax_reread(b->arena, b->around->source, span);
}

const struct syntax *call_as_meant(struct binder *b, const struct selection *s,
				   const struct syntax *call)
{
	const struct syntax_item *item = call->call->all ? with_column_all(b, s, call->span) : NULL;

	return item ? item->value : call;
}

struct syntax_item item_as_meant(struct binder *b, const struct selection *s,
				 const struct syntax_select *select, const struct syntax_item *item)
{
	const struct syntax_item *other;

	if (!select->all.end || item != select->items.items)
		return *item;
	other = with_column_all(b, s, (struct span){ select->all.start, item->span.end });
	if (!other || (other->alias && item->alias))
		return *item;
	return (struct syntax_item){ other->value, other->alias ? other->alias : item->alias,
				     other->span };
}

bool is_group_by_all(struct binder *b, const struct selection *s, struct syntaxes group)
{
	const struct syntax *word = group.count == 1 ? group.items[0] : NULL;

	return word && word->kind == SYNTAX_NAME && !word->table &&
	       !strcasecmp(word->name, "all") && !has_column_all(b, s);
}

struct bound_exprs keys_of_group_by_all(struct binder *b, const struct selection *s)
{
	struct bound_exprs keys = { 0 };

	LIST_EACH(result, s->results) {
		const struct bound_expr *x = result->value;

		/* With a constant for a key, no events would give no row. */
		if ((x->traits & (TRAIT_AGGREGATE | TRAIT_WINDOW)) ||
		    (s->aggregates.count && !(x->traits & (TRAIT_NOT_KEY | TRAIT_FINISHED))))
			continue;
		bound_need_key(b, x, "GROUP BY");
		LIST_PUSH(b->arena, keys, x);
	}
	return keys;
}
