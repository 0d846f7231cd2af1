/* codegen/compile.h - cuts a query's tree, and turns what lies below the cut into a program. */
#ifndef CODEGEN_COMPILE_H
#define CODEGEN_COMPILE_H

#include "catalog/catalog.h"
#include "codegen/program.h"

enum engine {
	ENGINE_AUTO,
	ENGINE_KERNEL,
	ENGINE_USER,
};

/* What the program is for. */
enum run_mode {
	MODE_ONCE,	     /* histql runs it, and reads the tables once it has stopped */
	MODE_INTERVALS,	     /* histql runs it, and reads the tables again and again, for days */
	MODE_SCRIPT,	     /* a script installs it, and a person reads the raw tables */
	MODE_AGGREGATE_VIEW, /* it stays installed, and histql reads the tables at any time */
	MODE_ROW_VIEW,	     /* it stays installed, and fires each row as a synthetic event */
};

/* Whether no process is there to help with each event. */
static inline bool mode_is_unattended(enum run_mode mode)
{
	return mode != MODE_ONCE && mode != MODE_INTERVALS;
}

/* The machine's task ids, shortly before a run. They decide who does the work, never a result. */
struct task_census {
	const uint32_t *ids; /* in use; ascending, and at least one */
	size_t count;
	uint32_t last_id; /* given most recently */
	uint32_t pid_max; /* all are below it */
};

struct compile_options {
	enum engine engine; /* an unattended mode always takes ENGINE_KERNEL */
	enum run_mode mode;
	const char *prefix;    /* "histql_" and an id: at most 40 letters, digits and underscores */
	uint64_t own_pid;      /* whose system calls and probe hits to leave out; 0 for nobody's */
	uint32_t table_size;   /* 0 to size each table by its key */
	uint32_t buffer_kib;   /* per CPU; 0 for the default */
	uint64_t spare_kib;    /* of memory, for the default of a large machine; or 0 */
	bool can_follow_names; /* the runtime can tell comm without a probe */
	bool is_recorded; /* the process must get the events that a query on a file would read */
	const struct task_census *census; /* NULL for a machine that has just started */
	bool is_release_0_1;		  /* add no command that this release did not */
	const char *view_name;	    /* MODE_ROW_VIEW: the synthetic event that the view becomes */
	const char *only_rules;	    /* their names between commas; NULL for all */
	const char *disabled_rules; /* their names between commas, or "all"; may be NULL */
};

/* What became of one branch. Its nodes are those of a tree before it was cut. */
struct plan_branch {
	const struct node *body;
	bool is_in_kernel;
	const struct node *counted;  /* the aggregate that its tables fill, or NULL */
	bool counts_all_arms;	     /* so do those of all the other branches below it */
	const char *reason;	     /* why the cut is no higher; NULL if all is in the kernel */
	const char *left_to_entries; /* why the tables count rows that their reader discards */
	bool shares_tasks; /* the process pairs the tasks that the tables have no room for */
};

struct queries {
	const struct query **items;
	size_t count, capacity;
};

struct plan {
	const struct query *query;  /* the first */
	const struct node *root;    /* what lies above its cuts */
	LIST(struct node *) roots;  /* the same for each query */
	LIST(struct node *) wholes; /* their trees before they were cut */
	LIST(struct plan_branch) branches;
	bool has_cut;		  /* some branch is in the kernel */
	struct program program;	  /* empty for a recording, and for a query of a stored view */
	const char *engine;	  /* "kernel", "user", "kernel and user", "recording" or "stored" */
	LIST(const char *) rules; /* the names of those that were used */
	struct queries queries;	  /* what it was compiled from */
	struct compile_options options;
};

/* Leaves `query` alone. NULL, with `diag` filled, if the engine cannot run it. */
struct plan *compile(struct arena *arena, struct catalog *catalog, const struct query *query,
		     const struct compile_options *options, struct diag *diag);

/* The same for one or more queries, whose one program starts and stops them together. */
struct plan *compile_together(struct arena *arena, struct catalog *catalog, struct queries queries,
			      const struct compile_options *options, struct diag *diag);

/* The operators and the cuts, their reasons, the rules, the costs and the commands, as lines. */
void plan_explain(struct arena *arena, struct catalog *catalog, const struct plan *plan,
		  struct buffer *out);

struct emitted {
	struct text sql;
	const struct program *program;
};

/* One script, or one JSON object, that installs and starts all `count` programs. */
void emit_script(struct arena *arena, const struct emitted *queries, size_t count,
		 struct buffer *out);
void emit_json(struct arena *arena, const struct emitted *queries, size_t count,
	       struct buffer *out);

#endif
