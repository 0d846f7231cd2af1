/*
 * binder/binder.h - what the files of the binder share.
 *
 * The binder builds a tree of `bound_node`s and `bound_expr`s: the planner's nodes and expressions,
 * with what only binding needs. In it a column is a slot: a number that is the same all the way up.
 * So a subquery's expressions can stand in the query around it as they are, and a scan can gain a
 * column at any time. layout.c then drops what nothing uses, and turns slots into places in rows.
 *
 * An error jumps out through bind_fail(); all memory is the arena's.
 */
#ifndef BINDER_BINDER_H
#define BINDER_BINDER_H

#include <stdnoreturn.h>

#include "binder/bind.h"
#include "catalog/probe.h"
#include "parser/limits.h"
#include "parser/syntax.h"
#include "planner/functions.h"

/* An expression has the traits of all its arguments. */
enum trait {
	TRAIT_AGGREGATE = 1, /* holds an aggregate of the SELECT that is being bound */
	TRAIT_WINDOW = 2,    /* the same for a window function */
	TRAIT_NOT_KEY = 4,   /* depends on more than GROUP BY keys */
	TRAIT_FINISHED = 32, /* reads a finished table of the SELECT that is being bound */
};

struct bound_node;
struct call_table;

/* An expression over slots. Its arguments are `bound_expr`s too. */
struct bound_expr {
	struct expr expr;
	size_t size; /* in nodes, counting a shared part at each use */
	unsigned depth, traits;
	uint64_t hash;
	uint64_t scans; /* a bit for each scan that it reads */
	enum time_unit unit;
	bool neutral;  /* a literal that takes on the sign of the other operand */
	bool is_mixed; /* a real that may stand for an integer; see finished/mixed.c */
	bool is_total; /* a plain count or sum */
	bool only_grows, log2_buckets;	     /* as a result column's */
	const char *name;		     /* of the column that it was written as, or NULL */
	const struct bound_expr *sum, *mean; /* of a histogram's values, with `sums_histograms` */
	/* Of a probe's column: the fetch that str() and -> extend, and its scan. */
	const struct probe_column *probed;
	struct bound_node *probe_scan;
	unsigned stride; /* what + 1 adds to a pointer that a CAST made; else 0 */
};

struct bound_exprs {
	const struct bound_expr **items;
	size_t count, capacity;
};

struct events {
	const struct event **items;
	size_t count, capacity;
};

/* A node whose inputs are `bound_node`s and whose expressions are `bound_expr`s. */
struct bound_node {
	struct node node;
	LIST(size_t) slots; /* of the columns that this node makes */
	uint64_t scans;
	struct events matches;		/* of a scan that stands for a pattern */
	const struct call_table *calls; /* of a NODE_CALLS */
	bool keeps_input;		/* a projection that adds its columns to its input's */
};

struct slot {
	struct bound_node *maker;
	size_t index; /* among the maker's slots */
	const struct bound_expr *value;
	const struct bound_expr *source; /* what the maker takes it from, or NULL */
};

struct table_column {
	const char *name;
	const struct bound_expr *value;
	const char *declared;
	bool in_star;
	bool is_split;		/* see `struct field` */
	bool is_alias;		/* a result that was named with AS */
	bool is_weak;		/* built in, but an alias or any other column of its name wins */
	bool repeats_using;	/* an earlier table has it too, so `*` leaves it out */
	const char *lacked;	/* why it cannot be read here; or NULL */
	const char *stands_for; /* the column that this is another name of, or NULL */
};

struct table_columns {
	struct table_column *items;
	size_t count, capacity;
};

struct selection;

/* Anything that can stand in FROM. */
struct relation {
	const char *alias; /* NULL for a subquery that has none */
	struct span span;
	struct bound_node *tree;
	struct table_columns columns;
	const struct event *event; /* where it is just one event or probe */
	const struct probe *probe;
	const struct call_table *calls;
	struct selection *members;	/* of joins in brackets, which have no `columns` */
	bool grouped, sorted, finished; /* with any of these, its rows are not events in time */
	bool has_unpaired; /* of a LEFT JOIN: such rows come late, and so out of time order */
	const struct bound_expr *start;	   /* its `ts`, or NULL */
	const struct bound_expr *end;	   /* the time that its rows are in the order of, or NULL */
	const struct bound_expr *task;	   /* the id that --only or -p must still test, or NULL */
	const struct bound_expr *replaced; /* replaced(), if a LEFT JOIN follows; or NULL */
};

struct bound_aggregate {
	struct aggregate aggregate;
	const struct bound_expr *result;
};

/* One SELECT while it is bound. */
struct selection {
	LIST(struct relation *) tables;
	struct table_columns using;
	struct table_columns results;
	enum {
		ALIASES_HIDDEN,
		ALIASES_AFTER_FIELDS,
		ALIASES_BEFORE_FIELDS
	} aliases;
	bool has_unpaired;	      /* as a relation's, of the rows of FROM */
	bool finished;		      /* the same */
	const struct bound_expr *end; /* the same */
	bool has_stream, has_finished_join;
	struct bound_node *by_time; /* the joins of event streams, which come first; or NULL */
	size_t tables_by_time;
	struct bound_node *grouping; /* takes its place in the tree only if it is needed */
	LIST(struct bound_aggregate) aggregates;
	LIST(struct bound_node *) windows;
};

/* The names and the text that a SELECT was written among. */
struct surroundings {
	const struct surroundings *outer;
	const struct syntax_with *withs;
	size_t with_count;
	struct text source;
	const struct parameters *fixed; /* as the view's statement has them */
	const char *view;		/* whose text this is; NULL for the statement's own */
	struct span use;		/* where the statement names that view */
};

struct parsed_view {
	const char *sql;
	const struct statement *statement;
};

struct constant_table {
	const struct syntax_select *select;
	struct values values;
	struct bound_exprs columns; /* only for their types and kinds */
};

/* What an OP_SUBQUERY's `column` numbers. */
struct subquery {
	struct bound_node *tree;
	const struct bound_expr *value;
	bool is_planned;
};

/* The SELECTs in whose expressions a subquery stands, from the nearest outwards. */
struct outer_query {
	const struct selection *selection;
	const struct outer_query *next;
};

struct binder {
	struct arena *arena;
	struct diag *diag;
	const struct bind_options *options;
	struct catalog *catalog;
	jmp_buf failed;
	const struct surroundings *around;
	bool scoping;	   /* --only, -p or --cgroup applies to the table that is being bound */
	bool optional;	   /* that table follows LEFT JOIN */
	bool columns_only; /* a materialized view is bound to learn its columns */
	bool uses_target, reads_stored;
	bool *session_views_used;
	struct parameters used_parameters;
	LIST(struct slot) slots;
	LIST(struct parsed_view) parsed_views;
	size_t matched_events, copied_terms; /* by all patterns */
	LIST(struct constant_table) constants;
	LIST(struct subquery) subqueries;
	const struct outer_query *outer;
	size_t join_count;
	size_t waiting_subqueries;		  /* those that read events */
	bool warned_of_length, warned_of_seconds; /* once for a statement is enough */
	size_t scan_count, window_count, select_depth, work, view_bytes;
};

static inline const struct bound_expr *bound_of(const struct expr *expr)
{
	return (const struct bound_expr *)expr;
}

static inline const struct bound_expr *bound_arg(const struct bound_expr *x, size_t index)
{
	return bound_of(x->expr.args.items[index]);
}

static inline const struct expr *bound_expr(const struct bound_expr *x)
{
	return x ? &x->expr : NULL;
}

static inline struct bound_node *bound_node_of(struct node *node)
{
	return (struct bound_node *)node;
}

static inline bool relation_is_events(const struct relation *relation)
{
	return !relation->grouped && !relation->sorted && !relation->finished;
}

/* `node` is the key as it was written. */
static inline struct sort_key sort_key_of(const struct syntax *node, const struct bound_expr *key)
{
	return (struct sort_key){ &key->expr, node->descending,
				  node->nulls == (node->descending ? SYNTAX_NULLS_FIRST
								   : SYNTAX_NULLS_LAST) };
}

static inline bool is_pointed_text(const struct scan_column *source)
{
	return source && (source->reading == READ_KERNEL_TEXT || source->reading == READ_USER_TEXT);
}

static inline bool lacks_pointed_text(const struct binder *b, const struct scan_column *source)
{
	return b->catalog->is_recording &&
	       !(source->reading == READ_USER_TEXT ? b->catalog->holds_user_text
						   : b->catalog->holds_kernel_text);
}

/* bound_expr.c: errors, limits, and making expressions and nodes. */
noreturn void bind_fail(struct binder *b, struct span span, const char *hint, const char *format,
			...) PRINTF_LIKE(4, 5);
noreturn void bind_give_up(struct binder *b, struct span span); /* `diag` is filled already */
struct span bind_place(const struct binder *b, struct span span);
const char *bind_shown(struct binder *b, const char *name); /* in quotes, safe for a terminal */
noreturn void bind_too_large(struct binder *b, struct span span);
void bind_spend(struct binder *b, struct span span, size_t work);
void bound_weigh_match(struct binder *b, struct bound_expr *match); /* a LIKE or GLOB */
void bind_limit_count(struct binder *b, struct span span, size_t count, const char *what);
struct bound_expr *bound_new(struct binder *b, struct span span, enum op op, enum type type,
			     const struct bound_expr *first, const struct bound_expr *second);
void bound_append(struct binder *b, struct bound_expr *result, const struct bound_expr *arg);
struct bound_expr *bound_copy(struct binder *b, struct span span, const struct bound_expr *x);
struct bound_expr *bound_literal(struct binder *b, struct span span, struct value value);
struct bound_expr *bound_integer(struct binder *b, struct span span, uint64_t bits);
bool bound_same(struct binder *b, const struct bound_expr *x, const struct bound_expr *y);
bool bound_evaluate(struct binder *b, const struct bound_expr *x, struct value *value);
struct bound_node *bound_node_new(struct binder *b, struct span span, enum operator_kind kind,
				  struct bound_node *input);
struct bound_node *bound_node_filter(struct binder *b, struct bound_node *input,
				     struct bound_exprs conditions);
/* A new column of `tree`. It takes the kind of `source`, and its size for the limits, if any. */
struct bound_expr *bound_node_column(struct binder *b, struct bound_node *tree, enum type type,
				     const struct bound_expr *source);

/* types.c: operators, checked and typed. */
const char *type_phrase(enum type type);
void bound_need_number(struct binder *b, const struct bound_expr *x, const char *user);
void bound_need_integer(struct binder *b, const struct bound_expr *x, const char *user);
void bound_need_text(struct binder *b, const struct bound_expr *x, const char *user);
void bound_need_condition(struct binder *b, const struct bound_expr *x);
void bound_need_key(struct binder *b, const struct bound_expr *x, const char *user);
enum time_unit common_unit(struct binder *b, const struct bound_expr *x,
			   const struct bound_expr *y);
struct bound_expr *bound_arithmetic(struct binder *b, struct span span, enum op op,
				    const struct bound_expr *x, const struct bound_expr *y);
const struct bound_expr *bound_comparable(struct binder *b, const struct bound_expr *x,
					  const struct bound_expr *with);
struct bound_expr *bound_compare(struct binder *b, struct span span, enum op op,
				 const struct bound_expr *x, const struct bound_expr *y);
void bound_take_type_of(struct binder *b, struct bound_expr *result, struct bound_exprs choices);
const struct bound_expr *bound_all(struct binder *b,
				   struct bound_exprs conditions); /* NULL for none */
void bound_split(struct binder *b, const struct bound_expr *condition,
		 struct bound_exprs *conditions);

/* expr.c */
const struct bound_expr *bind_expr(struct binder *b, struct selection *s,
				   const struct syntax *node);
const struct bound_expr *bind_literal(struct binder *b, struct span span, struct value value,
				      bool has_unit);
/* For a place that sees one row at a time. */
void bound_need_row(struct binder *b, const struct bound_expr *x, const char *place);

/* names.c */
const struct table_column *columns_find(struct binder *b, const struct table_columns *columns,
					const char *name);
const struct bound_expr *bind_name(struct binder *b, struct selection *s,
				   const struct syntax *node);
const struct bound_expr *bind_column_of(struct binder *b, const struct relation *table,
					const struct syntax *node);
struct relation *bind_qualifier(struct binder *b, struct selection *s, struct span span,
				const char *system, const char *name);
void bind_result(struct binder *b, struct selection *s, const struct syntax_item *item);
void number_repeated_names(struct binder *b, struct table_columns *columns);

/* functions.c and aggregates.c */
const struct bound_expr *bind_call(struct binder *b, struct selection *s,
				   const struct syntax *node);
void call_need_args(struct binder *b, const struct syntax *node, const struct function *function);
/* Checks argument number `index`, and returns what the function is to be given for it. */
const struct bound_expr *call_argument(struct binder *b, const struct function *function,
				       size_t index, const struct bound_expr *arg);
enum type call_result_type(const struct function *function, const struct bound_expr *first);
void call_set_kind(const struct function *function, struct bound_expr *result,
		   const struct bound_expr *first);
const struct bound_expr *bind_aggregate(struct binder *b, struct selection *s,
					const struct syntax *node, const struct function *function);

/* windows.c */
const struct bound_expr *bind_window(struct binder *b, struct selection *s,
				     const struct syntax *node, const struct function *function);
void bound_need_no_window(struct binder *b, const struct bound_expr *x, const char *place);
/* Puts the SELECT's windows on `rows`. `result` describes the rows of FROM so far. */
struct bound_node *bind_windows(struct binder *b, struct selection *s, struct relation *result,
				struct bound_node *rows);

/* events.c */
struct relation *bind_event(struct binder *b, struct span span, const struct event *event);
struct bound_node *scan_new(struct binder *b, struct span span, const struct event *event);
struct bound_expr *scan_field(struct binder *b, struct bound_node *scan, const struct field *field);
struct bound_expr *scan_read(struct binder *b, struct bound_node *scan, struct scan_column column);
/* The column of a scan that `x` is, or NULL. */
const struct scan_column *bound_source(const struct binder *b, const struct bound_expr *x);
struct bound_expr *bound_reread(struct binder *b, struct span span, const struct bound_expr *x,
				struct scan_column column);
void relation_add(struct binder *b, struct relation *table, struct table_column column);
/* Puts the columns that every event has around the table's own. */
void relation_add_common(struct binder *b, struct relation *table, struct bound_node *scan);
void relation_add_times(struct binder *b, struct relation *table);

/* patterns.c */
bool name_is_pattern(const char *name);
struct relation *bind_pattern(struct binder *b, struct span span, const char *system,
			      const char *name);
/* Makes a scan that is laid out a union of `matches`. `terms` is the size of what lies above. */
void pattern_expand(struct binder *b, struct node *scan, struct events matches, size_t terms);

/* probes.c */
const char *probe_table_name(size_t index);
struct relation *bind_probe(struct binder *b, const struct syntax_table *node);

/* from.c: FROM and WHERE are bound apart, as the SELECT list is bound between them. */
void selection_start(struct binder *b, struct selection *s, struct relation *first);
struct bound_node *bind_from(struct binder *b, struct selection *s,
			     const struct syntax_select *select); /* starts `s` */
struct relation *bind_bracketed(struct binder *b, const struct syntax_table *node);
noreturn void refuse_cross_join(struct binder *b, struct span span);

/* joins.c: the joins of event streams. */
void relation_need_events(struct binder *b, const struct relation *table);
void compute_before_join(struct binder *b, struct relation *table, bool optional);
struct bound_node *bind_stream_join(struct binder *b, struct selection *s,
				    const struct syntax_join *join, struct bound_node *left,
				    struct relation *table);
/* `name` of `table` is the same as `earlier`, which `*` shows for both. */
void share_using_column(struct binder *b, struct selection *s, struct relation *table,
			const char *name, const struct bound_expr *earlier);
void move_self_join_conjuncts(struct binder *b, struct selection *s,
			      struct bound_exprs *conditions);

/* idle.c: `start_keys` must equal the keys of `other`, one of the pair's other sides. */
void separate_idle_keys(struct binder *b, struct pair *pair, struct exprs *start_keys,
			struct side *other);

/* views.c */
struct relation *bind_table(struct binder *b, const struct syntax_table *node);
const struct event *bind_find_event(struct binder *b, struct span span, const char *system,
				    const char *name);
bool bind_is_event(struct binder *b, const char *name);
bool builtin_is_of_first_release(const char *name); /* no stored view or event hides those */
const struct view *view_named(struct views views, const char *name);
struct relation *bind_view(struct binder *b, struct span span, const struct view *view);
struct view_columns view_columns_of(struct binder *b, const struct relation *result);

/* builtins.c. bind_builtin() returns NULL if no built-in view has that name. */
struct views builtin_views(void);
struct relation *bind_builtin(struct binder *b, struct span span, const char *name);

/* select.c. `capture` is NULL except for the outermost SELECT of a statement. */
struct relation *bind_select(struct binder *b, const struct syntax_select *select,
			     struct capture **capture);

/* parameters.c. bind_parameter() is false if `node` is none, and fails if it has no value. */
bool bind_parameter(struct binder *b, const struct syntax *node, struct sql_parameter *parameter);
const char *bind_used_parameters(struct binder *b); /* as SET statements */
struct sql_parameter bind_set(struct binder *b, const struct statement *statement);

/* capture.c */
noreturn void refuse_capture(struct binder *b, struct span span); /* of more than one branch */
struct capture *bind_capture(struct binder *b, struct selection *s,
			     const struct syntax_capture *node, struct bound_node *rows);

/* layout.c: a tree of its own, whose rows are `outputs`. */
struct node *lay_out(struct binder *b, struct bound_node *tree, struct bound_exprs outputs);

/* listings.c */
void list_tables(struct binder *b, const char *pattern, struct listing *listing);
void list_views(struct binder *b, struct listing *listing);
void list_functions(struct binder *b, const char *pattern, struct listing *listing);
void list_probes(struct binder *b, const char *pattern, struct listing *listing);
void list_members(struct binder *b, const char *type, struct listing *listing);
void list_columns(struct binder *b, const struct relation *table, struct listing *listing);

/* warnings.c: both add a note, and never fail. */
void warn_of_comparison(struct binder *b, enum op op, const struct bound_expr *x,
			const struct bound_expr *y);
void warn_of_match(struct binder *b, enum op op, const struct bound_expr *text,
		   const struct bound_expr *pattern);

#endif
