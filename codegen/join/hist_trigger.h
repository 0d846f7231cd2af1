/* codegen/join/hist_trigger.h - one hist trigger, and the formulas of its keys and variables. */
#ifndef CODEGEN_JOIN_HIST_TRIGGER_H
#define CODEGEN_JOIN_HIST_TRIGGER_H

#include "codegen/builder.h"

/* A value as a trigger names it, with the type that the kernel gives it there. */
struct typed_operand {
	const struct kexpr *kexpr;
	struct operand operand;
	const struct field *type;
};

struct hist_trigger {
	struct trigger trigger;
	struct table table; /* how to read it */
	size_t index;	    /* among the program's tables, once it is there */
	uint64_t entries;   /* the most that it can need */
	uint64_t key_bytes, entry_bytes;
	bool is_keyed; /* it has its event's `join.keys`, so it can read other triggers' variables
			*/
	bool has_packed_key; /* its first is two of those */
	/* Runs just before it, and computes what does not fit its formulas. */
	struct hist_trigger *helper;
	LIST(struct typed_operand)
	inputs;		      /* other triggers' variables, each set for this one alone */
	const char *consumed; /* the start's variable that it uses up; in a lookup, that it needs */
};

/* A packed key counts as two. */
static inline size_t hist_key_count(const struct hist_trigger *hist)
{
	return hist->trigger.keys.count + hist->has_packed_key;
}

/* A new trigger that runs for the events that pass `when`. It has no key yet. */
struct hist_trigger *triggers_add_hist(struct event_triggers *triggers, const struct kpred *when,
				       const char *purpose);

/* The same, with `join.keys` as its keys. */
struct hist_trigger *triggers_add_keyed_hist(struct event_triggers *triggers,
					     const struct kpred *when, const char *purpose);

/* `triggers->main`, which is made on first use. */
struct hist_trigger *triggers_main(struct event_triggers *triggers);

/* Whether `kexpr` can be a key with no help from variables. */
bool triggers_can_key(const struct event_triggers *triggers, const struct kexpr *kexpr);

void hist_add_key(struct event_triggers *triggers, struct hist_trigger *hist,
		  const struct kexpr *kexpr);

/* The same for the running task's name, where the kernel has FACT_COMMON_COMM. */
void hist_add_common_comm(struct event_triggers *triggers, struct hist_trigger *hist,
			  const struct kexpr *comm);

/* `kexpr` as one operand of `hist`: a constant, a field, or a variable that is set earlier. */
struct typed_operand hist_operand(struct event_triggers *triggers, struct hist_trigger *hist,
				  const struct kexpr *kexpr);

/* A value of the start, as the action of `triggers->main` can name it. */
struct typed_operand hist_start_parameter(struct event_triggers *triggers,
					  const struct kexpr *kexpr);

/* A variable of `hist` itself. Its type is wide enough for the value. */
struct typed_operand hist_define(struct event_triggers *triggers, struct hist_trigger *hist,
				 const struct kexpr *kexpr, const char *hint);

/* Makes `hist` use up the variable `name`, and run only if that was set. */
void hist_consume(struct builder *builder, struct hist_trigger *hist, const char *name);

/* Makes every trigger of a join's end depend on the start. Ask nothing of `triggers` afterwards. */
void triggers_close(struct event_triggers *triggers);

#endif
