#include "api/translate.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "api/views/plan.h"
#include "base/escape.h"
#include "base/hash.h"
#include "codegen/join/compat_calls.h"
#include "runtime/memory.h"
#include "runtime/save/recorder.h"
#include "runtime/tasks/census.h"
#include "source/answers/answers.h"

void view_list_add(struct arena *arena, struct view_list *list, const struct view *view)
{
	LIST_PUSH(arena, *list,
		  (struct view){ .name = arena_text(arena, view->name, strlen(view->name)),
				 .sql = arena_text(arena, view->sql, strlen(view->sql)) });
}

bool view_list_remove(struct view_list *list, const char *name)
{
	for (size_t i = 0; i < list->count; i++) {
		if (strcmp(list->items[i].name, name) == 0) {
			list->count--;
			memmove(&list->items[i], &list->items[i + 1],
				(list->count - i) * sizeof(*list->items));
			return true;
		}
	}
	return false;
}

struct text statement_text(const struct statement *statement)
{
	return (struct text){ statement->source.bytes + statement->span.start,
			      statement->span.end - statement->span.start };
}

void translator_see_stored_views(struct translator *translator)
{
	const struct histql *session = translator->session;
	struct arena *arena = translator->arena;

	for (const struct stored_view *view = session->stored_views; view; view = view->next) {
		const struct view_definition *definition = &view->definition;

		LIST_PUSH(arena, translator->materialized,
			  (struct view){
				  .name = arena_text(arena, definition->name,
						     strlen(definition->name)),
				  .sql = arena_text(arena, definition->sql.bytes,
						    definition->sql.length),
				  .is_stored = true,
				  .yields_rows = definition->yields_rows,
			  });
	}
}

bool translator_init(struct translator *translator, struct histql *session, struct arena *arena)
{
	*translator = (struct translator){
		.session = session,
		.arena = arena,
		.target = (uint64_t)session->settings.target,
	};
	LIST_EACH(view, session->views)
		LIST_PUSH(arena, translator->views, *view);
	LIST_EACH(parameter, session->defaults)
		LIST_PUSH(arena, translator->defaults, *parameter);
	if (!session_read_stored_views(session))
		return false;
	translator_see_stored_views(translator);
	return true;
}

static bool is_materializing(const struct statement *statement)
{
	return statement->kind == STATEMENT_CREATE_VIEW && statement->materialized;
}

static bool stored_columns(const struct translator *translator, const char *name,
			   struct view_columns *columns, struct diag *diag)
{
	struct histql *session = translator->session;
	struct stored_view *view = view_find_stored(session, name);
	struct read_plan plan;

	if (view && view_load_plan(translator, view, &plan)) {
		*columns = plan.columns;
		return true;
	}
	/* Where another view's SQL is being bound, the binder has a `diag` of its own. */
	return diag != &session->diag && diag_system(diag, "%s", session->diag.message);
}

struct bind_options translate_stored_binding(const struct translator *translator)
{
	return (struct bind_options){
		.catalog = translator->session->catalog,
		.materialized = { translator->materialized.items, translator->materialized.count },
		.stored_columns = stored_columns,
		.translator = translator,
	};
}

static bool is_recorded(const struct histql *session, const struct statement *statement)
{
	return session->settings.record && session->tracefs && statement->kind == STATEMENT_SELECT;
}

/* What is to give the same rows on the file is bound as it will be there. */
static bool bind_as_recorded(struct arena *arena, const struct statement *statement,
			     struct bind_options *options, struct bound_statement *bound,
			     struct diag *diag)
{
	struct catalog *catalog = options->catalog;
	bool asked[FACTS] = { 0 };
	jmp_buf *outer = arena->exhausted, exhausted;
	struct diag refusal = { .notes = diag->notes };
	volatile bool ok = false;

	if (!answers_listen(catalog, diag))
		return false;
	options->materialized = (struct views){ 0 };
	catalog->facts.asked = asked;
	catalog->is_recording = catalog->has_wall_clock = true;
	catalog->holds_kernel_text = catalog->holds_user_text = true;
	arena->exhausted = &exhausted;
	if (setjmp(exhausted))
		diag_no_memory(diag);
	else
		ok = bind_statement(arena, statement, options, bound, &refusal);
	arena->exhausted = outer;
	catalog->facts.asked = NULL;
	catalog->is_recording = false;
	if (ok)
		return answers_note_facts(catalog, asked, diag);
	if (diag->failure || refusal.failure == FAILURE_SYSTEM)
		return diag_system(diag, "%s", refusal.message);
	return diag_query(diag, refusal.span,
			  "with --record the query must also run on the file: %s", refusal.message);
}

bool translate_bind(const struct translator *translator, const struct statement *statement,
		    struct bound_statement *bound)
{
	struct histql *session = translator->session;
	struct bind_options options = translate_stored_binding(translator);

	options.session = (struct views){ translator->views.items, translator->views.count };
	options.defaults = translator->defaults;
	options.given = session->given;
	options.is_rehearsal = translator->is_rehearsal;
	options.has_target = session->settings.target || options.catalog->recorded_target;
	options.target =
		session->settings.target ? translator->target : options.catalog->recorded_target;
	options.scoped = session->settings.only_target || options.catalog->recorded_scope;
	options.in_cgroup = session->settings.cgroup || options.catalog->recorded_in_cgroup;
	options.sums_histograms =
		session->settings.histogram_sums && statement->kind == STATEMENT_SELECT;
	*bound = (struct bound_statement){ 0 };
	if (options.scoped && !options.has_target)
		return diag_query(&session->diag, NO_SPAN, "there is no target process to keep to");
	if (session->settings.cgroup && session->settings.recording)
		return diag_query(&session->diag, NO_SPAN, "a recording has no cgroups to keep to");
	if (!bind_statement(translator->arena, statement, &options, bound, &session->diag) ||
	    (is_recorded(session, statement) &&
	     !bind_as_recorded(translator->arena, statement, &options, bound, &session->diag)))
		return false;
	if (is_materializing(statement) && (bound->uses_target || options.scoped))
		return diag_query(&session->diag, statement->name_span,
				  "a materialized view outlives the run, so it cannot use $target, "
				  "--only or --pid");
	return true;
}

static struct text without_explain(const struct statement *statement)
{
	struct text text = statement_text(statement);
	size_t skipped = strlen("EXPLAIN");

	if (text.length < skipped || strncasecmp(text.bytes, "EXPLAIN", skipped) != 0)
		return text;
	while (skipped < text.length && isspace((unsigned char)text.bytes[skipped]))
		skipped++;
	return skipped < text.length ? (struct text){ text.bytes + skipped, text.length - skipped }
				     : text;
}

/* The "s" keeps it from the form that cleaning up looks for. */
static const char *derived_prefix(const struct translator *translator,
				  const struct statement *statement,
				  const struct bound_statement *bound, size_t ordinal)
{
	const char *variant = arena_printf(translator->arena, "%zu %" PRIu32 " %" PRIu64, ordinal,
					   translator->session->settings.table_size,
					   bound->uses_target ? translator->target : 0);
	uint64_t hash = fnv_add(fnv_add(FNV_BASIS, without_explain(statement)), text_of(variant));

	hash = *bound->parameters ? fnv_add(hash, text_of(bound->parameters)) : hash;
	LIST_EACH(view, translator->views)
		hash = fnv_add(hash, text_of(view->sql));
	return arena_printf(translator->arena, "histql_s%08" PRIx32, (uint32_t)(hash ^ hash >> 32));
}

struct compile_options translate_view_options(const char *prefix, uint32_t table_size,
					      const char *row_view)
{
	return (struct compile_options){
		.mode = row_view ? MODE_ROW_VIEW : MODE_AGGREGATE_VIEW,
		.prefix = prefix,
		.table_size = table_size,
		.view_name = row_view,
	};
}

static struct compile_options query_options(const struct settings *settings, const char *prefix)
{
	return (struct compile_options){
		.engine = settings->engine,
		.prefix = prefix,
		.table_size = settings->table_size,
		.buffer_kib = settings->buffer_kib,
		.mode = settings->interval ? MODE_INTERVALS : MODE_ONCE,
		.disabled_rules = getenv("HISTQL_DISABLE_RULES"),
	};
}

static bool joins_on_tasks(const struct node *node)
{
	struct node *inputs[3];

	for (size_t i = 0; node->kind == NODE_PAIR && i < node->pair.start.keys.count; i++)
		if (node->pair.start.keys.items[i]->is_task)
			return true;
	for (size_t i = node_inputs(node, inputs); i > 0; i--)
		if (joins_on_tasks(inputs[i - 1]))
			return true;
	return false;
}

static bool any_joins_on_tasks(struct queries queries)
{
	LIST_EACH(query, queries)
		if (joins_on_tasks((*query)->root))
			return true;
	return false;
}

/* Up to so many CPUs, rings have their full size on any machine. */
enum {
	MANY_CPUS = 32
};

static bool learn_spare_memory(struct compile_options *options, struct diag *diag)
{
	struct memory_bound bound = { 0 };
	bool ok = memory_bound_open(&bound, 0, diag);

	options->spare_kib = ok && bound.bytes != UINT64_MAX ? bound.bytes / 1024 : 0;
	memory_bound_close(&bound);
	return ok;
}

/* Listing the tasks takes time, so it is done only where triggers may have to choose among them. */
static bool learn_tasks(const struct translator *translator, struct queries queries,
			struct compile_options *options)
{
	struct histql *session = translator->session;
	struct census_request request = { .target = translator->target,
					  .only_target = session->settings.only_target };

	if (!run_tracer_pid(session->tracefs, gettid(), &options->own_pid, &session->diag))
		return false;
	if (session->catalog->cpus > MANY_CPUS && !learn_spare_memory(options, &session->diag))
		return false;
	if (options->engine != ENGINE_AUTO || options->mode != MODE_ONCE ||
	    !any_joins_on_tasks(queries))
		return true;
	request.own_pid = options->own_pid;
	options->census = census_take(translator->arena, request, &session->diag);
	return options->census != NULL;
}

static bool prepare_to_record(const struct translator *translator, struct compile_options *options)
{
	struct diag *diag = &translator->session->diag;

	if (options->engine == ENGINE_KERNEL)
		return diag_query(diag, NO_SPAN,
				  "--record needs the events, which --engine kernel only counts");
	options->engine = ENGINE_USER;
	options->is_recorded = true;
	return true;
}

struct plan *translate_compile_together(const struct translator *translator,
					const struct statement *statement,
					const struct bound_statement *bound, struct queries queries,
					enum purpose purpose, size_t ordinal)
{
	struct histql *session = translator->session;
	bool is_live = purpose == PURPOSE_RUN && session->tracefs;
	const char *prefix = derived_prefix(translator, statement, bound, ordinal);
	struct compile_options options;

	if (is_live) {
		char *fresh = NEW_ARRAY(translator->arena, char, RUN_PREFIX_BYTES);

		if (!run_new_prefix(fresh, &session->diag))
			return NULL;
		prefix = fresh;
	}
	if (is_materializing(statement)) {
		options = translate_view_options(prefix, session->settings.table_size,
						 bound->aggregates ? NULL : bound->view.name);
	} else {
		options = query_options(&session->settings, prefix);
		if (purpose == PURPOSE_EMIT)
			options.mode = MODE_SCRIPT;
		options.can_follow_names =
			!session->tracefs || run_can_follow_names(session->tracefs);
		if (is_recorded(session, statement) && !prepare_to_record(translator, &options))
			return NULL;
		if (is_live && !learn_tasks(translator, queries, &options))
			return NULL;
	}

	struct plan *plan = compile_together(translator->arena, session->catalog, queries, &options,
					     &session->diag);

	if (plan && options.is_recorded && !recorder_accepts(&plan->program, &session->diag))
		plan = NULL;
	if (plan && options.is_recorded && compat_is_possible(translator->arena, plan))
		notes_add_once(
			session->diag.notes,
			"warning: --record cannot mark the calls of 32-bit programs, so if any "
			"run, syscalls gives theirs wrong names");
	if (plan && session->tracefs && plan->program.may_drop_long_records)
		notes_add_once(
			session->diag.notes,
			"warning: this kernel drops an event whose probed strings take 4,000 "
			"bytes or more, and does not count it");
	if (!plan)
		diag_locate(&session->diag, statement->span);
	else if (compat_misnaming(translator->arena, session->catalog, plan) == MISNAMES_IN_QUERY)
		compat_warn_of_names(session->catalog, &session->diag);
	return plan;
}

struct plan *translate_compile(const struct translator *translator,
			       const struct statement *statement,
			       const struct bound_statement *bound, enum purpose purpose,
			       size_t ordinal)
{
	const struct query *query = bound->query;

	return translate_compile_together(translator, statement, bound,
					  (struct queries){ &query, 1, 1 }, purpose, ordinal);
}
