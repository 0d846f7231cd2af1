/* cli/run/target.h - the process whose end is the query's end: COMMAND, or that of --pid. */
#ifndef CLI_RUN_TARGET_H
#define CLI_RUN_TARGET_H

#include "cli/options.h"

struct target {
	char **command; /* NULL for --pid, and where there is no target */
	char *program;	/* the command's file */
	pid_t pid;	/* 0 while there is no process */
	int channel;	/* to a child that is held; for --pid, a pidfd; or -1 */
	bool is_released, has_ever_run;
};

/* Finds the command's file, or the process. Close the target even if this fails. */
enum outcome target_open(struct target *target, const struct options *options);
void target_close(struct target *target);

/* Forks a child that waits to become the command, so that $target is known while compiling. */
enum outcome target_hold(struct target *target, struct histql *session);

/* Lets the held child run the command. Its end stops the query. */
enum outcome target_release(struct target *target);

/* Whether the process of --pid is gone. */
bool target_has_ended(const struct target *target);

/* Ends a released command that still runs, or reports how it failed. */
void target_finish(struct target *target);

#endif
