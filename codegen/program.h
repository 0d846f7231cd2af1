/* codegen/program.h - all that one query asks of the kernel, and how its answer comes back. */
#ifndef CODEGEN_PROGRAM_H
#define CODEGEN_PROGRAM_H

#include "base/losses.h"
#include "planner/tree.h"

/* No task has this id. Alone in an instance's set_event_pid, it hides every event. */
#define NO_TASK "4194303"

/* With 0 in either, the kernel takes kprobes and they count nothing. */
#define KPROBES_SWITCH "/sys/kernel/debug/kprobes/enabled"
#define FTRACE_SWITCH "/proc/sys/kernel/ftrace_enabled"

enum instance_id {
	INSTANCE_TOP,  /* tracefs itself: definitions, and the triggers on ftrace.print */
	INSTANCE_MAIN, /* where events enter; the only one that is switched on and off */
	INSTANCE_ROWS, /* takes what a synthetic event brings, with no timestamps to pay for */
	INSTANCE_CAPTURE,
	INSTANCES,
};

enum step_kind {
	STEP_INSTANCE, /* create the instance */
	STEP_APPEND,   /* append `text` to `file`; appending `undo`, if set, takes it back */
	STEP_REPLACE, /* truncate `file` and write `text`; only for a setting of our own instance */
};

struct step {
	enum step_kind kind;
	enum instance_id instance_id;
	const char *file; /* from the instance's directory; NULL for STEP_INSTANCE */
	const char *text, *undo;
};

struct steps {
	struct step *items;
	size_t count, capacity;
};

enum cell_format {
	CELL_NUMBER, /* decimal, printed with or without a sign; gives the bits, TYPE_UNSIGNED */
	CELL_LOG2,   /* ~ 2^N; gives N */
	CELL_BUCKET, /* ~ LOW-HIGH; gives LOW */
	CELL_TEXT,   /* padded with spaces, which the value loses */
	CELL_STACK,
};

struct cell {
	enum cell_format format;
	const char *label; /* a field's name; NULL where the kernel spells an expression its way */
	size_t longest;	   /* bytes of text; frames of a stack, or 0 if not known */
};

struct cells {
	struct cell *items;
	size_t count, capacity;
};

/*
 * One hist trigger, as its event's `hist` file shows it. An entry becomes a row of: the keys,
 * hitcount, the sums, the maxima, and the saved fields once.
 */
struct table {
	enum instance_id instance_id;
	const char *event;   /* SYSTEM/NAME */
	size_t position;     /* among this program's hist triggers on that event in that instance */
	const char *tag;     /* text that occurs in its `trigger info` line, and in no other's */
	const char *purpose; /* for messages: "waiting sched_waking events" */
	bool drops_are_harmless;
	bool counts_unreadable; /* its Hits are strings that a probe could not read */
	bool is_read_by_task;	/* for an audit of deep tasks */
	struct cells keys, sums, saved;
	size_t maxima;		       /* each `max:` line repeats the saved fields */
	const struct partial *partial; /* NULL where only the totals matter */
};

struct audit_term {
	size_t table;
	bool entries; /* else Hits */
	int sign;
};

/* Once the run has stopped, a sum above `slack` is that many lost events. */
struct audit {
	enum loss_cause cause;
	LIST(struct audit_term) terms;
	uint64_t slack;	    /* events that starting and stopping may cut in two */
	bool of_deep_tasks; /* its terms are a program's entries and returns; see deep_calls.h */
};

/* A column that an event's own record lacks, and the record of an event probe brings. */
struct supplement {
	size_t column;
	const char *field;
};

/* An event of perf_event_open(), on every CPU. */
struct sampler {
	const char *system, *event; /* of a trace event */
	unsigned hz;		    /* or else of the clock */
	const char *filter;	    /* may be NULL */
	bool gives_rows;	    /* else only the user stacks of the event's own records */
	bool wants_stack, wants_user_stack, names_function;
	bool keeps_latest; /* each task's last sample is read by other tasks' events */
};

/* The records of one event, read from a ring into one scan. Several scans may share an event. */
struct ring_scan {
	const struct node *scan;
	enum instance_id instance_id;
	const char *system, *event; /* look the scan's fields up by name in its format */
	const char *time_field; /* the row's time and order; NULL for the record's own timestamp */
	bool wants_stack;	/* a stack record follows each record */
	const char *probe; /* the event, in system `prefix`, whose record follows each; or NULL */
	LIST(struct supplement) supplements;
	bool reports_cut_text; /* text of TEXT_KEY_BYTES is a LOSS_CUT_TEXT */
	size_t sampler;	       /* its number, from 1; or 0 */
	bool reads_samples;    /* and no trace ring */
	uint32_t own_pid;      /* its records are left out, but for those of interrupts; or 0 */
	/*
	 * For --record: the columns as they were before probes were chosen to fetch them. And where
	 * a probe stands in for the event, the names of its fields, for the event's own in turn.
	 */
	const struct scan_column *planned_columns;
	LIST(const char *) stand_in_fields;
};

/* One event of the row that freezes a capture, and the fields that the kernel's table saves. */
struct saved_event {
	const struct event *event;
	const char *time, *cpu;
	const char *time_high; /* where `time` has only the low 32 bits; else NULL */
};

/* How the main instance is started and stopped, all its events together. */
enum gate {
	GATE_ALL_TASKS, /* `open` and `close` do it */
	GATE_SCOPE,	/* the runtime lists the tasks of --only or -p; their children follow */
};

/* A file that must stay as it was when the program started. */
struct fingerprint {
	const char *path; /* absolute, or from tracefs */
	uint64_t value;	  /* a checksum of its contents */
	bool is_program;  /* `value` is its inode instead */
};

struct fingerprints {
	struct fingerprint *items;
	size_t count, capacity;
};

/* Estimated instructions for each event of one kind. */
struct event_cost {
	const char *name;
	uint32_t in_triggers;
	uint32_t in_ring; /* to record it or its row, and for all that the process does with that */
	LIST(size_t) tables; /* that it may be counted in */
};

struct costs {
	LIST(struct event_cost) events;
	uint32_t of_record; /* the mean `in_ring` of those that are recorded */
};

struct program {
	const char *prefix;		  /* of every global name; the system of its probes */
	const char *instances[INSTANCES]; /* NULL where not used. The main one is called `prefix` */
	struct steps install; /* ends with all in place and the gate closed; undone last to first */
	struct steps open, close; /* nothing to undo */
	enum gate gate;
	struct tracer tracer; /* of the main instance; it has no name if there is none */
	LIST(struct table) tables;
	LIST(struct audit) audits;
	LIST(struct ring_scan) ring_scans;
	LIST(struct sampler) samplers;
	size_t traced_functions; /* by the function or graph tracer, for its largest table */
	bool traces_all_tasks;
	uint64_t sample_ring_bytes;	  /* for one CPU */
	bool may_drop_long_records;	  /* with no report, as the kernel lacks long_records */
	bool names_user_code;		  /* the runtime follows what processes map */
	LIST(const char *) kprobes;	  /* events whose misses kprobe_profile counts */
	LIST(const char *) probed_files;  /* absolute, but with their links not followed */
	struct fingerprints fingerprints; /* a view's, taken as it started; none in format 1 */
	/* A scan needs READ_COMM with no supplement, or OP_IN_SCOPE: the runtime follows tasks. */
	bool follows_names, follows_scope;
	unsigned task_attributes;   /* a bit for each that a READ_TASK needs */
	const char *freezing_event; /* SYSTEM/NAME of the one whose triggers freeze a capture */
	bool freezes_at_maximum;    /* else at the first row */
	struct saved_event frozen_pair[2]; /* its start and its end; zeroed if a row is one event */
	bool captures_functions;
	/* Of a capture that the process freezes: the root that gives its rows, and their width. */
	size_t freezing_root, freezing_width;
	uint64_t table_bytes; /* kernel memory, estimated */
	uint64_t ring_bytes;  /* the same, for all CPUs */
	struct costs costs;
};

struct programs {
	const struct program **items;
	size_t count, capacity;
};

#endif
