/* executor/naming.h - the operators that make text: hex(), sym() and their like, and CAST. */
#ifndef EXECUTOR_NAMING_H
#define EXECUTOR_NAMING_H

#include "catalog/catalog.h"
#include "planner/expr.h"

bool naming_applies_to(const struct expr *expr);

/* `value` is not NULL. New text is added to `scratch`, which is empty. */
struct value naming_apply(const struct expr *expr, const struct value *value,
			  struct catalog *catalog, struct buffer *scratch, struct diag *diag);

#endif
