/* api/error.h - an error as people read it. */
#ifndef API_ERROR_H
#define API_ERROR_H

#include "base/diag.h"
#include "base/value.h"

/* The span counts in `sql`, which is called `name` or has no name. No newline ends the text. */
void error_render(const struct diag *diag, const char *name, struct text sql, struct buffer *out);

#endif
