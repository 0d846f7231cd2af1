/*
 * A view exists while its keepsake does: that is the last thing made and the first thing removed.
 * Whatever a kill leaves in between has no keepsake, so run_cleanup() removes it.
 */
#include "runtime/views/views.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "runtime/hist/tables.h"
#include "runtime/rows.h"
#include "runtime/tracefs/cleanup.h"
#include "runtime/tracefs/install.h"
#include "runtime/tracefs/owner.h"
#include "runtime/tracefs/watch.h"
#include "runtime/views/store.h"
#include "runtime/views/users.h"

#define READER_PATIENCE (5 * SECOND)

struct keeper {
	struct control control;
	int store; /* -1 if there is none */
	struct diag *diag;
};

static bool keeper_open(struct keeper *keeper, const char *tracefs, bool create, struct diag *diag)
{
	*keeper = (struct keeper){ .diag = diag };
	return store_open(create, &keeper->store, diag) &&
	       (keeper->store < 0 || control_open(&keeper->control, tracefs, diag));
}

static void keeper_close(struct keeper *keeper)
{
	control_close(&keeper->control);
	file_close(&keeper->store);
}

/* A file that stays has no keepsake or no maker, so the next cleanup takes it. */
static void remove_file(const struct keeper *keeper, const char *file)
{
	if (unlinkat(keeper->store, file, 0) && errno != ENOENT)
		diag_note(keeper->diag,
			  "cannot remove " STORE_DIRECTORY "/%s: %s; histql --cleanup tries again",
			  file, strerror(errno));
}

/* Calls `visit` for each file, until it fails. */
static bool each_file(const struct keeper *keeper,
		      bool (*visit)(const struct keeper *, const char *, struct stored_view **),
		      struct stored_view **views)
{
	struct dirent **entries = NULL;
	int count =
		keeper->store < 0 ? 0 : scandirat(keeper->store, ".", &entries, NULL, alphasort);
	bool ok = count >= 0 ||
		  diag_system(keeper->diag, "cannot list " STORE_DIRECTORY ": %s", strerror(errno));

	/* Backwards, so that a list that grows at its front comes out sorted. */
	while (count-- > 0) {
		ok = ok && visit(keeper, entries[count]->d_name, views);
		free(entries[count]);
	}
	free(entries);
	return ok;
}

static bool add_if_alive(const struct keeper *keeper, const char *file, struct stored_view **first)
{
	struct stored_view *view;

	if (!store_is_view_name(file))
		return true;
	if (!store_read(keeper->store, file, &view, keeper->diag))
		return false;
	if (view && owner_is_kept(&keeper->control, view->definition.prefix)) {
		view->next = *first;
		*first = view;
	} else {
		views_free(view);
	}
	return true;
}

/* One file that cannot be understood must not hide the others. */
static bool add_or_note(const struct keeper *keeper, const char *file, struct stored_view **first)
{
	if (add_if_alive(keeper, file, first))
		return true;
	if (!strstr(keeper->diag->message, file))
		return false;
	diag_note(keeper->diag, "%s", keeper->diag->message);
	diag_clear(keeper->diag);
	return true;
}

bool views_list(const char *tracefs, struct stored_view **first, struct diag *diag)
{
	struct keeper keeper;
	bool ok;

	*first = NULL;
	ok = keeper_open(&keeper, tracefs, false, diag) && each_file(&keeper, add_or_note, first);
	keeper_close(&keeper);
	if (!ok) {
		views_free(*first);
		*first = NULL;
	}
	return ok;
}

/* A row view's event has no prefix, so only its file can say that it is ours to remove. */
static bool remove_shared_objects(const struct keeper *keeper, const struct stored_view *view)
{
	for (size_t i = view->program.install.count; i--;) {
		const struct step *step = &view->program.install.items[i];
		struct path path = path_in(NULL, step->file);

		if (step->instance_id == INSTANCE_TOP && step->undo &&
		    control_take_back(&keeper->control, &path, step->undo, 0) == EBUSY)
			return false;
	}
	return true;
}

/* Removes a file whose view is gone, and a pending one whose maker is. */
static bool forget_if_dead(const struct keeper *keeper, const char *file,
			   struct stored_view **unused)
{
	const char *prefix = store_pending_prefix(file);
	struct stored_view *view = NULL;
	struct diag ignored = { 0 };
	bool is_pending = prefix != NULL, is_dead = false;
	int lock = -1;

	(void)unused;
	if (is_pending || store_is_view_name(file))
		(void)store_read(keeper->store, file, &view, &ignored);
	if (view)
		prefix = view->definition.prefix;
	if (prefix && owner_is_kept(&keeper->control, prefix))
		is_dead = is_pending &&
			  !owner_lock(&keeper->control, prefix, LOCK_EX | LOCK_NB, &lock) &&
			  owner_is_kept(&keeper->control, prefix);
	else if (prefix)
		is_dead =
			owner_lock(&keeper->control, prefix, LOCK_SH | LOCK_NB, &lock) == ENOENT &&
			(!view || remove_shared_objects(keeper, view));
	if (is_dead)
		remove_file(keeper, file);
	file_close(&lock);
	views_free(view);
	return true;
}

/* Names change hands only under the directory's lock. */
static void lock_store(const struct keeper *keeper, int how)
{
	while (keeper->store >= 0 && flock(keeper->store, how) && errno == EINTR)
		;
}

bool run_cleanup(const char *tracefs, unsigned *removed, struct diag *diag)
{
	struct keeper keeper = { .store = -1, .diag = diag };
	bool ok;

	*removed = 0;
	ok = control_open(&keeper.control, tracefs, diag) &&
	     cleanup_dead(&keeper.control, removed, diag);
	if (keeper.control.top && store_open(false, &keeper.store, diag)) {
		lock_store(&keeper, LOCK_EX);
		ok = each_file(&keeper, forget_if_dead, NULL) && ok;
	} else {
		ok = false;
	}
	keeper_close(&keeper);
	return ok;
}

static bool name_is_taken(const char *name, struct diag *diag)
{
	diag_query(diag, NO_SPAN, "there is already a materialized view \"%s\"", name);
	return diag_hint(diag, "Drop it first: DROP MATERIALIZED VIEW %s", name);
}

static bool check_name(const struct keeper *keeper, const struct view_definition *definition)
{
	struct store_name file = store_name_of(definition->name);
	struct stored_view *other = NULL;
	struct path event;

	if (!file.text[0])
		return diag_query(keeper->diag, NO_SPAN,
				  "the name of a materialized view is at most %d letters, digits "
				  "and underscores",
				  VIEW_NAME_BYTES - 1);
	if (definition->yields_rows && !definition->name[1])
		return diag_query(
			keeper->diag, NO_SPAN,
			"a view of rows becomes an event, whose name needs two letters or more");
	if (!add_if_alive(keeper, file.text, &other))
		return false;
	if (other) {
		views_free(other);
		return name_is_taken(definition->name, keeper->diag);
	}
	(void)snprintf(event.text, sizeof(event.text), "events/synthetic/%s", definition->name);
	return !definition->yields_rows || !control_has(&keeper->control, &event) ||
	       diag_query(keeper->diag, NO_SPAN, "there is already an event synthetic.%s",
			  definition->name);
}

static bool publish(const struct keeper *keeper, const struct view_definition *definition)
{
	struct store_name file = store_name_of(definition->name);
	bool ok;

	lock_store(keeper, LOCK_EX);
	(void)forget_if_dead(keeper, file.text, NULL);
	ok = !linkat(keeper->store, store_pending_name(definition->prefix).text, keeper->store,
		     file.text, 0);
	if (!ok && errno == EEXIST)
		name_is_taken(definition->name, keeper->diag);
	else if (!ok)
		diag_system(keeper->diag, "cannot write " STORE_DIRECTORY "/%s: %s", file.text,
			    strerror(errno));
	if (ok && !owner_set_kept(&keeper->control, definition->prefix, true, keeper->diag)) {
		remove_file(keeper, file.text);
		ok = false;
	}
	lock_store(keeper, LOCK_UN);
	return ok;
}

bool view_create(const char *tracefs, const struct view_definition *definition,
		 const struct program *program, struct diag *diag)
{
	struct keeper keeper;
	struct installation installation = { .control = &keeper.control, .program = program };
	bool ok = keeper_open(&keeper, tracefs, true, diag) && check_name(&keeper, definition) &&
		  install_check_memory(program, diag) && install_claim(&installation, diag);

	if (ok) {
		ok = store_write(keeper.store, definition, program, diag) &&
		     install_apply(&installation, diag) &&
		     install_switch(&installation, &program->open, diag) &&
		     publish(&keeper, definition);
		if (ok || install_remove(&installation, diag))
			remove_file(&keeper, store_pending_name(definition->prefix).text);
		file_close(&installation.lock);
	}
	keeper_close(&keeper);
	return ok;
}

static bool same_string(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

static bool same_steps(const struct steps *stored, const struct steps *compiled)
{
	bool is_same = stored->count == compiled->count;

	for (size_t i = 0; is_same && i < stored->count; i++) {
		const struct step *a = &stored->items[i], *b = &compiled->items[i];

		is_same = a->kind == b->kind && a->instance_id == b->instance_id &&
			  same_string(a->file, b->file) && same_string(a->text, b->text);
	}
	return is_same;
}

static bool check_same_steps(const struct stored_view *view, const struct program *program,
			     struct diag *diag)
{
	if (same_steps(&view->program.install, &program->install) &&
	    same_steps(&view->program.open, &program->open))
		return true;
	diag_system(diag,
		    "view \"%s\" was compiled differently, by another version of histql or "
		    "against events that have changed",
		    view->definition.name);
	return diag_hint(diag, "Drop it and create it again.");
}

static bool lock_view(const struct control *control, const struct stored_view *view, int how,
		      int *lock, struct diag *diag)
{
	const struct view_definition *definition = &view->definition;
	uint64_t patience = clock_now() + READER_PATIENCE;
	int error;

	while ((error = owner_lock(control, definition->prefix, how | LOCK_NB, lock)) ==
		       EWOULDBLOCK &&
	       clock_now() < patience)
		clock_pause(20 * MILLISECOND);
	if (error == EWOULDBLOCK)
		return diag_system(diag, "view \"%s\" is still used by another histql",
				   definition->name);
	if (error && error != ENOENT) {
		struct path path = path_in(definition->prefix, NULL);

		return control_failed(control, "lock", &path, error, diag);
	}
	return owner_is_kept(control, definition->prefix) ||
	       diag_system(diag, "view \"%s\" has just been dropped", definition->name);
}

/* With no executor, only the losses are read. */
static bool read_tables(const struct control *control, const struct program *program,
			struct executor *executor, struct losses *losses, struct diag *diag)
{
	struct tables *tables = tables_open(control, program, losses, diag);
	uint64_t misses = 0;
	bool ok = tables && tables_read(tables, executor, READING_ONLY) &&
		  watch_probes(control, program, &misses, losses, diag) &&
		  watch_still_open(control, program, losses, diag);

	if (ok)
		rows_note_unreadable(tables_unreadable(tables), diag);
	tables_close(tables);
	return ok;
}

bool view_read(const char *tracefs, const struct stored_view *view, const struct program *program,
	       struct executor *executor, struct losses *losses, struct diag *diag)
{
	struct control control;
	int lock = -1;
	bool ok = control_open(&control, tracefs, diag) && check_same_steps(view, program, diag) &&
		  lock_view(&control, view, LOCK_SH, &lock, diag) &&
		  read_tables(&control, program, executor, losses, diag);

	file_close(&lock);
	control_close(&control);
	return ok;
}

bool view_count_losses(const char *tracefs, const struct program *program, struct losses *losses,
		       struct diag *diag)
{
	struct control control;
	bool ok = control_open(&control, tracefs, diag) &&
		  read_tables(&control, program, NULL, losses, diag);

	control_close(&control);
	return ok;
}

/*
 * perf, or a trigger that fires the event, shows only by making the event's removal fail. A row
 * view has no counts to lose, so it can be put back as it was.
 */
static bool try_removing_rows(const struct keeper *keeper, struct installation *installation,
			      const struct stored_view *view)
{
	const struct program *program = installation->program;

	if (!view->definition.yields_rows || install_retreat(installation, 0) != EBUSY)
		return true;
	if (install_apply(installation, keeper->diag) &&
	    install_switch(installation, &program->open, keeper->diag) &&
	    owner_set_kept(&keeper->control, program->prefix, true, keeper->diag)) {
		diag_system(keeper->diag, "view \"%s\" is still used by another tool",
			    view->definition.name);
		return diag_hint(keeper->diag, "Stop that, and drop the view again.");
	}
	diag_clear(keeper->diag);
	return true;
}

static bool dismantle(const struct keeper *keeper, const struct stored_view *view, int *lock)
{
	struct store_name file = store_name_of(view->definition.name);
	struct store_name pending = store_pending_name(view->definition.prefix);
	struct installation installation = { .control = &keeper->control,
					     .program = &view->program,
					     .applied = view->program.install.count,
					     .is_owner = true };
	bool ok;

	if (linkat(keeper->store, file.text, keeper->store, pending.text, 0) && errno != EEXIST)
		return diag_system(keeper->diag, "cannot write " STORE_DIRECTORY "/%s: %s",
				   pending.text, strerror(errno));
	if (!owner_set_kept(&keeper->control, view->definition.prefix, false, keeper->diag) ||
	    !try_removing_rows(keeper, &installation, view)) {
		remove_file(keeper, pending.text);
		return false;
	}
	remove_file(keeper, file.text);
	installation.lock = *lock;
	*lock = -1;
	ok = install_remove(&installation, keeper->diag) && remove_shared_objects(keeper, view);
	if (ok)
		remove_file(keeper, pending.text);
	return ok || diag_system(keeper->diag, "the event synthetic.%s is still in use",
				 view->definition.name);
}

bool view_drop(const char *tracefs, const struct stored_view *view, struct diag *diag)
{
	struct keeper keeper;
	int lock = -1;
	bool ok = keeper_open(&keeper, tracefs, true, diag) &&
		  lock_view(&keeper.control, view, LOCK_EX, &lock, diag) &&
		  view_check_unused(&keeper.control, view, diag) && dismantle(&keeper, view, &lock);

	file_close(&lock);
	keeper_close(&keeper);
	return ok;
}
