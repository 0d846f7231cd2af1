/* binder/forms/forms.h - the forms of expression that are said in terms of simpler ones. */
#ifndef BINDER_FORMS_FORMS_H
#define BINDER_FORMS_FORMS_H

#include "binder/binder.h"

/* all.c: the word ALL, which is a column wherever there is one of that name. */
const struct syntax *call_as_meant(struct binder *b, const struct selection *s,
				   const struct syntax *call);
struct syntax_item item_as_meant(struct binder *b, const struct selection *s,
				 const struct syntax_select *select,
				 const struct syntax_item *item);
bool is_group_by_all(struct binder *b, const struct selection *s, struct syntaxes group);
struct bound_exprs keys_of_group_by_all(struct binder *b, const struct selection *s);

/* cast.c */
const struct bound_expr *bind_cast(struct binder *b, struct selection *s,
				   const struct syntax *node);

/* logic.c: AND, OR, || and NOT; and IS. */
const struct bound_expr *bind_logic(struct binder *b, struct selection *s,
				    const struct syntax *node);
const struct bound_expr *bind_is(struct binder *b, struct selection *s, const struct syntax *node);

/* match.c: LIKE, ILIKE, GLOB and REGEXP. */
const struct bound_expr *bind_match(struct binder *b, struct selection *s,
				    const struct syntax *node);

/* named.c: the number that the string `name` stands for in `column`; NULL if it has no names. */
const struct bound_expr *bind_named_number(struct binder *b, const struct bound_expr *name,
					   const struct bound_expr *column);

#endif
