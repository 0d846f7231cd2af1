/* codegen/marker_text.h - the scans that marker_text.c adds, for one who records their rows. */
#ifndef CODEGEN_MARKER_TEXT_H
#define CODEGEN_MARKER_TEXT_H

#include "planner/tree.h"

bool scan_reads_marker_writes(const struct scan *scan);

/* Whether a row of such a scan is a write to tracefs. `text` is that of its marker, or NULL. */
bool marker_write_text(const struct value *row, size_t width, struct value *text);

#endif
