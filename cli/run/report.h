/* cli/run/report.h - a page or a trace, which holds all results and says how they were made. */
#ifndef CLI_RUN_REPORT_H
#define CLI_RUN_REPORT_H

#include "base/buffer.h"
#include "cli/options.h"
#include "cli/run/destination.h"

/* A zeroed one is that of a format with no document. */
struct report {
	struct document *document;
	struct buffer messages;
};

enum outcome report_open(struct report *report, const struct options *options);

/* Ends the document, whatever the `outcome` so far, and frees it. */
enum outcome report_close(struct report *report, const struct options *options,
			  struct destination *destination, enum outcome outcome);

#endif
