/*
 * codegen/rules/rules.h - the TRIGGER_RULEs of planner/rules/table.h, one file each.
 *
 * Each checks its preconditions and asks rule_apply(). Where it does not apply, it gives the plain
 * choice, which is always right.
 */
#ifndef CODEGEN_RULES_RULES_H
#define CODEGEN_RULES_RULES_H

#include "codegen/aggregate/partial.h"
#include "codegen/join/key.h"
#include "codegen/join/task_ranges.h"

/* Whether all scans of the tree want one thread, which is `*pid` unless that was 0. */
bool tree_fixes_pid(struct arena *arena, const struct node *root, uint64_t *pid);

/* Changes the steps that start and stop the main instance, so that only that thread passes. */
void rule_pid_filter(struct builder *builder, struct step *open, struct step *close);

/* Moves terms of `where` to `side`, whose pairs `end` makes. Returns the other terms. */
const struct kpred *rule_early_filter(struct join_builder *join, const struct link *link,
				      struct event_triggers *side, struct event_triggers *end,
				      const struct kpred *where);

/* Changes the pairs of calls() in `node`, or refuses. */
void rule_stack_key(struct builder *builder, struct node *node);
bool link_has_frame_key(const struct pipeline *pipeline, const struct link *link);

/* Flattens `body`. */
struct pipeline *rule_shared_key(struct builder *builder, const struct node *body);

/* Whether the join's key can do without the CPU that tells idle tasks apart. */
bool rule_no_idle(const struct join_keys *keys, const struct join_key *key, bool has_cpu);

/* Whether the join's triggers have its two keys as one. */
bool rule_packed_key(const struct join_keys *keys);

/* Whether `key` of an aggregate's table can be common_comm. `all` is what its tables read. */
bool rule_comm_key(const struct event_triggers *triggers, const struct kexpr *key,
		   struct kexprs all);

/* The same parts of aggregates, perhaps with each count(*) in several. */
struct partial_aggs rule_shared_count(struct builder *builder, struct partial_aggs all);

/* Whether one table is enough for a percentile's far ranges. */
bool rule_long_latency(struct builder *builder, const struct kexpr *kexpr);

/* Whether the join's end may count. The caller must still fit all into that one trigger. */
bool rule_count_at_end(const struct join_builder *join);

/* Whether to sum the two operands of `kexpr` in place of it. */
bool rule_two_sums(const struct event_triggers *triggers, const struct kexpr *kexpr);

/* The instance that takes the rows of the last synthetic event. */
enum instance_id rule_plain_instance(struct builder *builder);

/* The entries to ask for, where `wanted` is the default or --size. */
uint32_t rule_size_by_key(struct builder *builder, const struct hist_trigger *hist,
			  uint32_t wanted);

/* How the process's share of a join gets comm, in the order in which they are tried. */
enum task_names {
	NAMES_BY_PROBE, /* which costs nothing until a task falls to the process */
	NAMES_FOLLOWED,
	NAMES_UNKNOWN, /* so the triggers must take all tasks */
};

/* The tasks that triggers pair. Zero it for each strategy; a restart keeps what it has learnt. */
struct task_window {
	const size_t *keys; /* for each link, which of its keys is the task; NULL for no window */
	struct task_ranges ranges;
	bool has_groups; /* some table has several entries for a task */
	enum task_names names;
};

/* Before join_build(): adds to the pipeline the conditions that hide other tasks. */
void rule_task_window(const struct join_builder *join, struct task_window *window);

/* A copy for the process, less the conditions that the instance's task filter stands for. */
struct node *copy_behind_gate(const struct builder *builder, const struct node *body);

/* After join_close(): returns `body` for those other tasks alone. Or NULL. */
struct node *task_window_overflow(struct builder *builder, struct catalog *catalog,
				  struct task_window *window, const struct node *body);

/* The events of the process's share could not be recorded: restarts with the next way to comm. */
void task_window_retry(struct builder *builder, struct task_window *window);

/* These change the joins below `node`, which run in the process. */
void rule_task_exit(struct builder *builder, struct catalog *catalog, struct node *node);
void rule_no_frames(struct builder *builder, struct node *node);

/* Before tables are made on `triggers`, one of which has `key`. `all` is what they read. */
void rule_trim_keys(struct event_triggers *triggers, const struct kexpr *key, struct kexprs all);

/* Whether the reader, and no filter, keeps histql's own calls out of an event that is all read. */
bool rule_unfiltered(struct builder *builder, const struct event *event);

/* Marks the operators in `node`, which run in the process, that can take a shorter way. */
void rules_specialise(struct rules *rules, struct node *node);

#endif
