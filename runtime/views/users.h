/* runtime/views/users.h - finds out who would be in the way of removing a materialized view. */
#ifndef RUNTIME_VIEWS_USERS_H
#define RUNTIME_VIEWS_USERS_H

#include "runtime/tracefs/control.h"
#include "runtime/views/views.h"

/* False, naming the user, if there is one. Some users cannot be seen, such as perf. */
bool view_check_unused(const struct control *control, const struct stored_view *view,
		       struct diag *diag);

#endif
