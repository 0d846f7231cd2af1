/* codegen/emit/trigger.h - the kernel's commands as typed data, and how they are spelled. */
#ifndef CODEGEN_EMIT_TRIGGER_H
#define CODEGEN_EMIT_TRIGGER_H

#include "base/buffer.h"
#include "catalog/event.h"

/* The kernel's limits. Past some of them it gives wrong results and no error. */
enum {
	TRIGGER_KEYS = 3,
	TRIGGER_KEY_BYTES = 384,
	TRIGGER_SUMS = 2,
	TRIGGER_VARIABLES = 16, /* and as many references */
	TRIGGER_OPERATORS = 3,
	TRIGGER_SMALLEST = 128,
	TRIGGER_LARGEST = 131072,
	COMMAND_BYTES = 4094, /* one more is needed to remove it */
	SYNTHETIC_CHAR_ARRAYS = 15,
	LONGEST_NAME = 200, /* of a synthetic event or its field */
};

enum modifier {
	MODIFIER_NONE,
	MODIFIER_HEX,
	MODIFIER_SYM,
	MODIFIER_SYM_OFFSET,
	MODIFIER_SYSCALL,
	MODIFIER_EXECNAME,
	MODIFIER_LOG2,
	MODIFIER_BUCKETS, /* of `constant` */
	MODIFIER_USECS,
};

enum operand_kind {
	OPERAND_CONSTANT,
	OPERAND_FIELD,
	OPERAND_VARIABLE,
};

struct operand {
	enum operand_kind kind;
	const char *name;
	enum modifier modifier;
	uint64_t constant;
};

/* Operands with one of + - * / between them, in the usual precedence. */
struct formula {
	struct operand operands[TRIGGER_OPERATORS + 1];
	char operators[TRIGGER_OPERATORS];
	size_t count; /* of operands */
};

struct variable {
	const char *name;
	struct formula formula;
};

enum handler {
	ON_MATCH,
	ON_MAX,
	ON_CHANGE,
};

enum action_kind {
	ACTION_TRACE,
	ACTION_SAVE,
	ACTION_SNAPSHOT,
};

struct action {
	enum handler handler;
	const char *subject; /* SYSTEM.EVENT for ON_MATCH; else a variable's name */
	enum action_kind kind;
	const char *synthetic;
	LIST(struct operand) parameters;
};

enum filter_kind {
	FILTER_ALL, /* of `parts` */
	FILTER_ANY,
	FILTER_NOT,	/* the one part */
	FILTER_COMPARE, /* `field` `relation` `literal` */
};

/* Text must pass filter_can_quote(), but for a final newline. */
struct filter {
	enum filter_kind kind;
	LIST(const struct filter *) parts;
	const char *field, *relation;
	struct value literal;
};

struct trigger {
	LIST(struct formula) keys;
	LIST(struct operand) sums;
	LIST(struct variable) variables;
	LIST(struct action *) actions;
	uint32_t size;		     /* 0 for the kernel's default */
	const char *clock;	     /* written only if the trigger reads the time */
	const struct filter *filter; /* may be NULL */
};

struct synthetic {
	const char *name;
	LIST(const struct field *) fields; /* by name, layout, size and stored_signed */
	bool keeps_types; /* a field that is declared pid_t, gfp_t or bool stays that */
};

static inline struct formula formula_of(struct operand operand)
{
	return (struct formula){ .operands = { operand }, .count = 1 };
}

/* Whether an action of the trigger reads that variable of its own. */
bool trigger_passes(const struct trigger *trigger, const struct variable *variable);

/* Whether the text can stand in a filter, on one line, and mean itself. */
bool filter_can_quote(struct text text);

void filter_write(const struct filter *filter, struct buffer *out);

/* Returns whether it reads the time. Adding such a trigger sets its instance's clock. */
bool trigger_write(const struct trigger *trigger, struct buffer *out);

/* A line of dynamic_events. */
void synthetic_write(const struct synthetic *synthetic, struct buffer *out);

/* The same, for one site of the probe `event`, whose fields all have their `fetches`. */
void probe_write(const struct event *event, size_t site, struct buffer *out);

#endif
