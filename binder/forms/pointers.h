/* binder/forms/pointers.h - the values that a probe reads from memory as its event happens. */
#ifndef BINDER_FORMS_POINTERS_H
#define BINDER_FORMS_POINTERS_H

#include "binder/binder.h"

/* `value` where `condition` holds, and NULL elsewhere. */
struct bound_expr *bound_only_if(struct binder *b, struct span span,
				 const struct bound_expr *condition,
				 const struct bound_expr *value);
struct bound_expr *bound_probed(struct binder *b, struct span span, struct bound_node *scan,
				const struct probe_column *column);

/* Whether it is an event's field or a probe's column, plus or minus constants. */
bool is_followable(struct binder *b, const struct bound_expr *x);

const struct bound_expr *bind_member(struct binder *b, struct span span, const struct bound_expr *x,
				     const char *name);
const struct bound_expr *bind_pointed_element(struct binder *b, struct span span,
					      const struct bound_expr *x,
					      const struct bound_expr *index);
const struct bound_expr *bind_pointer_cast(struct binder *b, struct span span,
					   const struct bound_expr *x, struct type_name type);
/* OP_ADD or OP_SUBTRACT, of any operands. */
const struct bound_expr *bind_sum(struct binder *b, struct span span, enum op op,
				  const struct bound_expr *x, const struct bound_expr *y);
const struct bound_expr *bind_probed_text(struct binder *b, struct span span,
					  const struct bound_expr *x, bool from_user);
/* The IP address in a probe's column, as one word or two. */
struct bound_exprs bind_probed_address(struct binder *b, const struct bound_expr *x);
const struct bound_expr *bind_bytes(struct binder *b, struct span span, struct bound_exprs args);

/* Of a call of kvar(). `type` is as for catalog_probe_variable(). */
bool is_kernel_variable(const struct syntax *node);
const struct bound_expr *bind_kernel_variable(struct binder *b, struct selection *s,
					      const struct syntax *node, struct type_name *type);

#endif
