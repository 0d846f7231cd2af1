/* api/progress.c - how far a statement has come, and what it has lost. */
#include "api/statement.h"

enum {
	PERMILLE = 1000
};

static const struct histql_loss causes[LOSS_CAUSES] = {
	[LOSS_TABLE_FULL] = {
		.cause = "table_full",
		.description = "a kernel table was full",
		.remedy = "Raise --size (up to 131072), narrow the query, or use --engine user.",
	},
	[LOSS_RING_OVERRUN] = {
		.cause = "ring_overrun",
		.description = "the ring buffer overran",
		.remedy = "Raise --buffer, narrow the query, or aggregate in the kernel.",
	},
	[LOSS_MISSED_PROBE] = {
		.cause = "missed_probe",
		.description = "the kernel missed a probe",
		.remedy = "Probe fewer or less busy functions, or use a trace event.",
	},
	[LOSS_NESTED_CALL] = {
		.cause = "nested_call",
		.description = "a call nested in itself could not be paired",
		.remedy = "Use --engine user. The kernel follows a program only 64 calls deep.",
	},
	[LOSS_NESTED_TRIGGERS] = {
		.cause = "nested_triggers",
		.description = "the kernel skipped triggers that were nested too deep",
		.remedy = "Use --engine user.",
	},
	[LOSS_AMBIGUOUS_TEXT] = {
		.cause = "ambiguous_text",
		.description = "text in a kernel table could be read in more than one way",
		.remedy = "Use --engine user.",
	},
	[LOSS_CUT_TEXT] = {
		.cause = "cut_text",
		.description = "the kernel cut text, at 255 bytes or, in a uprobe, at a page",
		.remedy = "Use --engine user, or fetch fewer strings of a program.",
	},
	[LOSS_LATE_EVENT] = {
		.cause = "late_event",
		.description = "events arrived too late for their place in time",
		.remedy = "Run the query again, or with another --engine.",
	},
	[LOSS_INTERFERENCE] = {
		.cause = "interference",
		.description = "another tool changed the query's tracing, or a CPU came or went",
		.remedy = "Run the query again, and keep other tools out of instances/histql_*.",
	},
	[LOSS_PROBES_OFF] = {
		.cause = "probes_off",
		.description = "kprobes or ftrace were switched off",
		.remedy = "Switch them on, and run the query again or create the view again.",
	},
	[LOSS_PROGRAM_REPLACED] = {
		.cause = "program_replaced",
		.description = "a probed program was replaced, and the new one is not probed",
		.remedy = "Run the query again, or create the view again.",
	},
	[LOSS_SAMPLES] = {
		.cause = "lost_samples",
		.description = "samples or user stacks came faster than they could be read",
		.remedy = "Raise --buffer, lower the rate of profile(), or narrow WHERE.",
	},
	[LOSS_THROTTLED] = {
		.cause = "throttled",
		.description = "the kernel took fewer samples than profile() asked for",
		.remedy = "Lower the rate, or raise kernel.perf_event_max_sample_rate.",
	},
	[LOSS_BROKEN_CALL] = {
		.cause = "broken_call",
		.description = "a call or call tree lacked an entry or an exit, and was left out",
		.remedy = "Trace fewer functions or tasks, or raise --buffer.",
	},
	[LOSS_RECORDING] = {
		.cause = "recording",
		.description = "the recording says that events are missing",
		.remedy = "Record again with a larger buffer (trace-cmd record -b, perf record -m) or fewer events.",
	},
	[LOSS_UNREADABLE_LINE] = {
		.cause = "unreadable_line",
		.description = "lines of the trace are damaged or cut short",
		.remedy = "Look at the line that the note names, and mend or delete it.",
	},
	[LOSS_UNRECORDED_TEXT] = {
		.cause = "unrecorded_text",
		.description = "the recording lacks the text behind some pointers, which is NULL",
		.remedy = "hex() gives the pointer.",
	},
	[LOSS_OLD_VIEW] = {
		.cause = "old_view",
		.description = "a view of an earlier release can count wrongly on this kernel",
		.remedy = "Drop the view and create it again.",
	},
	[LOSS_COMPAT_CALL] = {
		.cause = "compat_call",
		.description = "triggers left out the system calls of a 32-bit program",
		.remedy = "Use a query with --engine auto or user, which gives them no name.",
	},
	[LOSS_SAME_SECTOR] = {
		.cause = "same_sector",
		.description = "two flushes, or two requests for one sector, were in flight at once and "
			       "could not be told apart",
		.remedy = "Count block_rq_issue, which needs no pairing. A recording must also hold "
			  "block_rq_requeue.",
	},
	[LOSS_MEMORY_BOUND] = {
		.cause = "memory_bound",
		.description = "the query ended early, at its bound on memory",
		.remedy = "Raise --memory, narrow the query, or add a LIMIT or -I.",
	},
};

static const struct histql_statement *run_of(const struct histql_statement *statement)
{
	return statement->owner ? statement->owner : statement;
}

bool histql_loss(const struct histql_statement *statement, size_t index, struct histql_loss *loss)
{
	const uint64_t *lost = run_of(statement)->losses.events;

	for (size_t cause = 0; cause < LOSS_CAUSES; cause++) {
		if (lost[cause] && index-- == 0) {
			*loss = causes[cause];
			loss->events = lost[cause];
			return true;
		}
	}
	return false;
}

static uint64_t start_date(const struct histql_statement *run)
{
	const struct catalog *catalog = run->run_options.catalog;

	if (!run->driver.started || (catalog->is_recording && !catalog->has_wall_clock))
		return 0;
	return run->driver.started + catalog->wall_clock_offset;
}

uint64_t histql_measure(const struct histql_statement *statement, enum histql_measure measure)
{
	const struct driver *driver = &run_of(statement)->driver;
	uint64_t lost = 0;

	switch (measure) {
	case HISTQL_ELAPSED:
		return driver_elapsed(driver);
	case HISTQL_EVENTS:
		return driver->events;
	case HISTQL_PERMILLE:
		return (uint64_t)(driver->progress * PERMILLE);
	case HISTQL_INTERVAL_END:
		return statement->flags & HISTQL_HAS_INTERVALS ? driver->interval_end : 0;
	case HISTQL_CUT_OFF:
		return driver->cut_off;
	case HISTQL_START:
		return driver->started;
	case HISTQL_START_DATE:
		return start_date(run_of(statement));
	case HISTQL_LOST:
		for (size_t cause = 0; cause < LOSS_CAUSES; cause++)
			lost += run_of(statement)->losses.events[cause];
		return lost;
	}
	return 0;
}
