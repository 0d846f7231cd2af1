/*
 * source/symbols/frames.h - spells user addresses and stacks.
 *
 * A frame is NAME+0xOFFSET/0xSIZE (FILE); or FILE+0xOFFSET, from the start of the file, where no
 * symbol holds it; or 0xADDRESS outside all files. A stack that was cut ends in the frame `...`.
 */
#ifndef SOURCE_SYMBOLS_FRAMES_H
#define SOURCE_SYMBOLS_FRAMES_H

#include "source/symbols/processes.h"

enum {
	MOST_USER_FRAMES = 512
};

struct call_chain {
	uint64_t addresses[MOST_USER_FRAMES]; /* where the task is, and then return addresses */
	size_t count;
	bool is_cut;
};

/* `process` may be NULL. `out` fails if memory runs out. */

/* The function's name alone, if it has one. A call may be the last instruction of its function. */
void frames_add_name(struct processes *processes, struct process *process, uint64_t address,
		     bool is_return_address, struct buffer *out);
void frames_add_stack(struct processes *processes, struct process *process,
		      const struct call_chain *chain, struct buffer *out);

#endif
