/* runtime/tasks/changes.h - the events that change a task, and what each does to the table. */
#ifndef RUNTIME_TASKS_CHANGES_H
#define RUNTIME_TASKS_CHANGES_H

#include "runtime/tasks/tasks.h"
#include "source/record.h"

/* What can be followed, besides the attributes, whose bits come before these. */
enum {
	FOLLOW_NAMES = 1U << TASK_ATTRIBUTES,
	FOLLOW_SCOPE = FOLLOW_NAMES << 1,
};

enum {
	CHANGE_FIELDS = 4,
	CHANGE_KINDS = 14,
};

struct change_field {
	const char *name;
	/*
	 * How a probe fetches it: from that argument, through each STRUCT.MEMBER of `path`. A type
	 * of NULL stands for the CMDLINE_BYTES that the last member points to.
	 */
	unsigned argument;
	const char *path, *type;
};

struct change_values;

struct change_kind {
	const char *system, *name; /* of a tracepoint; with no system, a function to probe */
	unsigned serves;	   /* a bit for each thing that it helps to follow */
	bool is_optional;	   /* without it, some values are not known */
	bool is_stand_in;	   /* for the one before it, on a kernel that lacks that */
	bool tells_adoptions;
	struct change_field fields[CHANGE_FIELDS];
	bool (*apply)(struct scope *tasks, const struct change_values *change);
};

extern const struct change_kind change_kinds[CHANGE_KINDS];

/* One of those, as this kernel records it. */
struct task_change {
	const struct change_kind *kind;
	const struct event *event;
	const struct field *fields[CHANGE_FIELDS];
};

struct task_changes {
	struct task_change items[CHANGE_KINDS];
	size_t count;
};

bool change_apply(struct scope *tasks, const struct task_change *change,
		  const struct record *record, uint64_t time, struct diag *diag);

#endif
