/* binder/unbuilt.c - refuses the forms that are parsed and have no meaning yet. */
#include "binder/binder.h"

static void refuse_if(struct binder *b, bool written, struct span span, const char *form)
{
	if (written)
		bind_fail(b, span, NULL, "histql has no %s", form);
}

static void check_table(struct binder *b, const struct syntax_table *table)
{
	refuse_if(b, table->columns.count, table->span, "list of columns after an alias");
	refuse_if(b, table->first, table->span, "joins in brackets");
}

void refuse_unbuilt(struct binder *b, const struct syntax_select *select)
{
	refuse_if(b, select->rows.count, select->span, "VALUES");
	refuse_if(b, select->operands.count, select->span, "set operations");
	refuse_if(b, select->items.count && !select->from, select->span, "SELECT without FROM");
	refuse_if(b, select->offset, select->span, "OFFSET");
	LIST_EACH(with, select->with)
		refuse_if(b, with->columns.count, with->span, "list of columns after a WITH name");
	LIST_EACH(key, select->order)
		refuse_if(b, (*key)->nulls, (*key)->span, "NULLS FIRST or NULLS LAST");
	if (select->from)
		check_table(b, select->from);
	LIST_EACH(join, select->joins) {
		check_table(b, join->table);
		if (join->unless)
			check_table(b, join->unless);
		refuse_if(b, join->right, join->span, "RIGHT or FULL JOIN");
		refuse_if(b, join->natural, join->span, "NATURAL JOIN");
		refuse_if(b, !join->on && !join->using.count, join->span, "join without ON");
	}
}
