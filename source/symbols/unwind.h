/* source/symbols/unwind.h - walks a copy of a user stack by the programs' .eh_frame tables. */
#ifndef SOURCE_SYMBOLS_UNWIND_H
#define SOURCE_SYMBOLS_UNWIND_H

#include "source/symbols/frames.h"

/* A 64-bit task of this machine's architecture, as a perf sample has it. */
struct user_state {
	struct text registers; /* those of unwind_register_mask(), eight bytes each */
	struct text stack;     /* from the stack pointer up */
};

/* The registers to ask perf_event_open() for; 0 if this build cannot unwind. */
uint64_t unwind_register_mask(void);

/* `processes` must want CFI. False if memory runs out. */
bool unwind(struct processes *processes, struct process *process, const struct user_state *state,
	    struct call_chain *chain);

#endif
