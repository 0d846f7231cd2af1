/*
 * runtime/lanes/file_lanes.h - reads a file's CPUs in threads, if the rows need no order.
 *
 * Each lane has some of the CPUs, and groups of its own. Nothing reaches the query until all are
 * done. So they can give up at any trouble, and the reading in order then says what is wrong.
 */
#ifndef RUNTIME_LANES_FILE_LANES_H
#define RUNTIME_LANES_FILE_LANES_H

#include "runtime/event_source.h"

struct file_lanes;

enum lanes_state {
	LANES_READING,
	LANES_DONE,
	LANES_GIVEN_UP,
};

/* After the recording's start(). NULL where it is to be read in order. */
struct file_lanes *file_lanes_open(struct executor *executor, const struct run_options *options);
void file_lanes_close(struct file_lanes *lanes); /* takes NULL */

/* Reads on for a moment. */
enum lanes_state file_lanes_read(struct file_lanes *lanes, double *progress);

/*
 * Once they are done: the executor gets their groups, the cursor their counts, and the recording is
 * at its end. False fills the executor's `diag`.
 */
bool file_lanes_hand_over(struct file_lanes *lanes, struct source_cursor *cursor);

#endif
