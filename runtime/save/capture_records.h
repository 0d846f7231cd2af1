/*
 * runtime/save/capture_records.h - a capture as a trace.dat.
 *
 * Records can only be read by taking them out of their ring. So all that are taken are kept, up to
 * a bound, and those of the live and the frozen ring are put in order at the end.
 */
#ifndef RUNTIME_SAVE_CAPTURE_RECORDS_H
#define RUNTIME_SAVE_CAPTURE_RECORDS_H

#include "runtime/capture.h"

/* Each call that fails has filled the writer's `diag`. */

/* Sets the writer's `records`, also if it fails. */
bool capture_records_open(struct capture_writer *writer);
void capture_records_free(struct capture_records *records); /* takes NULL */

/* Takes what the live ring holds. */
bool capture_records_fetch(struct capture_writer *writer);

/* Moves the writer's marks to their records. Writes nothing, and says so, if nothing was frozen. */
bool capture_records_save(struct capture_writer *writer, struct saved_capture *saved);

#endif
