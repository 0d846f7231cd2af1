/* cli/run/signals.h - turns signals into an orderly end, so that triggers never outlive the run. */
#ifndef CLI_RUN_SIGNALS_H
#define CLI_RUN_SIGNALS_H

#include <signal.h>
#include <sys/types.h>

#include "api/histql.h"

/* From now on, signals that would kill the program stop the session's query instead. */
void signals_catch(struct histql *session);

/* For a child: back to how the program was started. */
void signals_restore(void);

/* Holds them back, around a fork or for good. `previous` may be NULL. */
void signals_block(sigset_t *previous);

/* Whether a signal breaks off a waiting read, as a prompt needs; else reads and writes go on. */
void signals_break_reads(bool breaks);

/* The end of this child stops the query too; 0 for none. */
void signals_watch_child(pid_t child);

/* A signal that is repeated while a write to `fd` hangs makes that write fail. */
void signals_watch_output(int fd);

/* Whether the user wants the query to end, or with anything but SIGINT the whole program. */
bool signals_interrupted(void);
bool signals_terminated(void);
void signals_forget_interrupt(void);

#endif
