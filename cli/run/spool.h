/*
 * cli/run/spool.h - lets a query end on time while nobody reads what the program writes.
 *
 * A query ends only inside histql_step(), which a blocked write never reaches. So from the deadline
 * on, a timer puts a file in memory in the place of each descriptor that takes no more. The write
 * goes on into that, and the reader gets it once tracing and COMMAND have stopped.
 */
#ifndef CLI_RUN_SPOOL_H
#define CLI_RUN_SPOOL_H

#include <stdint.h>

/* Watches `output` and standard error, from `delay` ns on. Returns 0 or an errno. */
int spool_start(int output, uint64_t delay);

/*
 * Puts the descriptors back, and writes what they missed, however long that takes. Returns 0, or
 * the errno of `output`. Does nothing unless it was started.
 */
int spool_finish(void);

#endif
