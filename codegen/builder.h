/* codegen/builder.h - a program while it is being made: its events, and the triggers on them. */
#ifndef CODEGEN_BUILDER_H
#define CODEGEN_BUILDER_H

#include "codegen/compile.h"
#include "codegen/emit/trigger.h"
#include "codegen/lower/lower.h"
#include "planner/rules/rules.h"

enum {
	DEFAULT_ENTRIES = 16384
};

/* A probe that the program defines, with only the fields that are asked for. */
struct probe_use {
	const struct event *source; /* the catalog's probe, or the event of an event probe */
	struct event event;
	LIST(struct leaf) origins;   /* of each field */
	const struct filter *filter; /* an event probe's */
};

/* A value as a trigger names it, with the type that the kernel gives it there. */
struct held {
	const struct kexpr *kexpr;
	struct operand operand;
	const struct field *type;
};

/* One trigger. */
struct hist_trigger {
	struct trigger trigger;
	struct table table; /* how to read it */
	size_t index;	    /* among the program's tables, once it is there */
	uint64_t entries;   /* the most that it can need */
	uint64_t key_bytes, entry_bytes;
	bool is_keyed; /* by its chain's key, so that it can read variables */
	struct hist_trigger
		*helper;	  /* runs before it, and works out what does not fit its formulas */
	LIST(struct held) inputs; /* variables of other stages, each made for this one alone */
	const char *token;	  /* a start's variable that it uses up */
};

/*
 * The triggers that handle one table's events on one kernel event, which is the table's own, a
 * probe that stands in for it, or a synthetic event that another chain fires.
 */
struct event_triggers {
	struct builder *builder;
	enum instance_id instance_id;
	const char *system, *name;
	size_t table;		   /* the last whose event a row here has been through */
	const struct event *event; /* that table's */
	unsigned depth;		   /* of synthetic events */

	struct probe_use *probe;
	struct event_triggers
		*clock; /* an event probe's time is late, so this keeps the event's own */
	struct event_triggers *producer; /* fires `synthetic` by `firing` */
	struct synthetic *synthetic;
	struct action *firing;
	LIST(struct held) carried;

	struct event_triggers *start; /* holds what the earlier tables had */
	struct kexprs keys;
	bool keys_are_private;	   /* no two CPUs use one entry at once */
	const struct kpred *on;	   /* hides events */
	const struct kpred *keep;  /* an event that fails it still uses up or replaces a start */
	struct hist_trigger *last; /* stores, fires or counts */
	LIST(struct hist_trigger *) hists;

	/* Set, with `builder->restart`, when it turns out that a way taken does not work. */
	bool *needs_probe, *needs_forward_before, *needs_forward_after;
};

struct hist_count {
	const struct hist_trigger *hist;
	bool entries;
	int sign;
};

struct planned_audit {
	enum loss_cause cause;
	struct hist_count counts[3];
	uint64_t slack;
};

struct builder {
	struct arena *arena;
	const struct compile_options *options;
	const struct catalog *catalog;
	struct lowering lowering; /* of the pipeline in hand; its refusal is the builder's */
	struct rules rules;
	bool restart;
	bool lacks_feature; /* the refusal is the kernel's fault, not the query's */
	enum engine engine; /* ENGINE_KERNEL takes risks, such as a full table, that auto refuses */

	struct program program;
	unsigned names;
	LIST(struct synthetic *) synthetics;
	LIST(struct probe_use *) probes;
	LIST(struct event_triggers *) events; /* in the order of installation */
	size_t cursor;			      /* where the next goes */
	LIST(struct planned_audit) audits;
	struct steps before, after; /* the triggers */
	bool uses[INSTANCES];
	uint64_t fixed_pid;
	unsigned most_cpus; /* that the tables need room for */
};

/* A name that is unique in the program, and says `hint` as far as the kernel allows. */
const char *builder_name(struct builder *builder, const char *hint);

/* `name` after the prefix. */
struct synthetic *builder_synthetic(struct builder *builder, const char *name);

/* The one definition of the catalog's `probe`, or a new event probe on any other event. */
struct probe_use *builder_probe(struct builder *builder, const struct event *event);

/* The field of `probe` that fetches `leaf`. */
const struct field *probe_field(struct builder *builder, struct probe_use *probe,
				const struct leaf *leaf);

void builder_step(struct builder *builder, struct steps *steps, struct step step);

/* Appends `command` to an event's trigger file. */
void builder_trigger_step(struct builder *builder, struct steps *steps,
			  enum instance_id instance_id, const char *system, const char *event,
			  const char *command);

/* Adds a trigger that is no hist trigger, after those. `filter` may be NULL. */
void builder_plain_trigger(struct builder *builder, enum instance_id instance_id,
			   const char *system, const char *event, const char *command,
			   const struct filter *filter);

/* Switches the event on in that place, after the triggers are there. */
void builder_enable(struct builder *builder, enum instance_id instance_id, const char *system,
		    const char *event, const struct filter *filter);

/* Refuses, naming the fact, unless it holds. */
void builder_require(struct builder *builder, enum fact fact);

/* Turns all that was gathered into `program`. It can still refuse. */
void builder_finish(struct builder *builder);

#endif
