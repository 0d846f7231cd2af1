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

struct event_triggers;
struct hist_trigger;
struct probe_use;

/* A trigger's Hits, or else its Entries, to be added or subtracted. */
struct hist_count {
	const struct hist_trigger *hist;
	bool entries;
	int sign;
};

/* A `struct audit` whose tables have no numbers yet. */
struct planned_audit {
	enum loss_cause cause;
	struct hist_count counts[4];
	uint64_t slack;
	bool of_deep_tasks;
};

struct event_triggers_list {
	struct event_triggers **items;
	size_t count, capacity;
};

struct builder {
	struct arena *arena;
	const struct compile_options *options;
	const struct catalog *catalog;
	struct lowering lowering; /* of the pipeline in hand; its refusal is the builder's */
	struct rules rules;
	bool restart;	    /* this attempt is refused, but one with the new fallbacks may work */
	bool lacks_feature; /* the refusal is the kernel's fault, not the query's */
	enum engine engine; /* ENGINE_KERNEL takes risks, such as a full table, that auto refuses */

	struct program program;
	unsigned names; /* made so far */
	LIST(struct synthetic *) synthetics;
	struct synthetic
		*dummy_event; /* fired by each onmax that needs an action but saves nothing */
	LIST(struct probe_use *) probes;
	struct event_triggers_list events; /* in the order of installation */
	size_t insert_at;		   /* where in it the next goes */
	LIST(struct planned_audit) audits;
	struct steps before, after; /* the hist triggers */
	bool uses[INSTANCES];
	bool has_timed_triggers; /* in the main instance, once it is finished */
	uint64_t fixed_pid;	 /* the only thread whose events the query wants, or 0 */
	unsigned most_cpus;	 /* that the tables need room for */
};

/* A name that is unique in the program, and says `hint` as far as the kernel allows. */
const char *builder_name(struct builder *builder, const char *hint);

/* Defines a synthetic event with no fields yet, called `name` after the prefix. */
struct synthetic *builder_synthetic(struct builder *builder, const char *name);

void builder_step(struct builder *builder, struct steps *steps, struct step step);

/* Appends `command` to an event's trigger file. */
void builder_trigger_step(struct builder *builder, struct steps *steps,
			  enum instance_id instance_id, const char *system, const char *event,
			  const char *command);

/* Adds a trigger that is no hist trigger, after those. `filter` may be NULL. */
void builder_plain_trigger(struct builder *builder, enum instance_id instance_id,
			   const char *system, const char *event, const char *command,
			   const struct filter *filter);

/* Switches the event on in that instance, after the triggers are there. */
void builder_enable(struct builder *builder, enum instance_id instance_id, const char *system,
		    const char *event, const struct filter *filter);

/* Refuses, naming the fact, unless it holds. */
void builder_require(struct builder *builder, enum fact fact);

/* Turns all that was gathered into `program`. It can still refuse. */
void builder_finish(struct builder *builder);

#endif
