/* runtime/save/headers.h - ends a trace.dat of this machine with what its kernel says of itself. */
#ifndef RUNTIME_SAVE_HEADERS_H
#define RUNTIME_SAVE_HEADERS_H

#include "runtime/tracefs/control.h"
#include "source/files/trace_dat/writer.h"

/* The size of the kernel's `long`; 0, with `diag` filled, if its rings cannot be understood. */
unsigned kernel_long_size(const struct control *control, struct diag *diag);

/*
 * Describes every event that `live` has been asked for and those of `own_formats`, each of which
 * ends in a NUL, and finishes the file. It says that `lost` events are missing.
 */
bool save_headers(struct dat_writer *writer, const struct control *control, struct catalog *live,
		  struct text own_formats, const struct own_run *run, uint64_t lost,
		  struct diag *diag);

#endif
