/* cli/job.h - runs statements in turn, and sends their results on their way. */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include "base/value.h"
#include "cli/run/destination.h"
#include "cli/run/report.h"
#include "cli/run/target.h"

struct job {
	const struct options *options;
	struct histql *session;
	struct target target;
	struct destination destination;
	struct report report;
	bool is_interactive, has_printed;
};

/* Checks all of `sql` before any of it runs. `name` is for errors. */
enum outcome job_run(struct job *job, struct text sql, const char *name);
enum outcome job_emit(struct job *job, struct text sql, const char *name);

/* Runs a prepared statement to its end, and finalizes it. */
enum outcome job_run_statement(struct job *job, struct histql_statement *statement);

#endif
