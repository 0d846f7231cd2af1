/*
 * A view exists while its marker, the event PREFIX_kept, does. That is the last thing made and the
 * first thing removed, so run_cleanup() removes whatever a kill leaves in between.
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

#include "runtime/clock.h"
#include "runtime/probes.h"
#include "runtime/tracefs/cleanup.h"
#include "runtime/tracefs/install.h"
#include "runtime/tracefs/owner.h"
#include "runtime/tracefs/watch.h"
#include "runtime/views/store.h"
#include "runtime/views/users.h"

#define READER_PATIENCE (5 * SECOND)

struct manager {
	struct control control;
	int store; /* -1 if there is none */
	struct diag *diag;
};

static bool manager_open(struct manager *manager, const char *tracefs, bool create,
			 struct diag *diag)
{
	*manager = (struct manager){ .diag = diag };
	return store_open(create, &manager->store, diag) &&
	       (manager->store < 0 || control_open(&manager->control, tracefs, diag));
}

static void manager_close(struct manager *manager)
{
	control_close(&manager->control);
	file_close(&manager->store);
}

/* A file that stays has no marker or no living creator, so the next cleanup takes it. */
static void remove_file(const struct manager *manager, const char *file)
{
	if (unlinkat(manager->store, file, 0) && errno != ENOENT)
		diag_note(manager->diag,
			  "cannot remove " STORE_DIRECTORY "/%s: %s; histql --cleanup tries again",
			  file, strerror(errno));
}

/* Calls `visit` for each file, until it fails. */
static bool each_file(const struct manager *manager,
		      bool (*visit)(const struct manager *, const char *, struct stored_view **),
		      struct stored_view **views)
{
	struct dirent **entries = NULL;
	int count =
		manager->store < 0 ? 0 : scandirat(manager->store, ".", &entries, NULL, alphasort);
	bool ok = count >= 0 || diag_system(manager->diag, "cannot list " STORE_DIRECTORY ": %s",
					    strerror(errno));

	/* Backwards, so that a list that grows at its front comes out sorted. */
	while (count-- > 0) {
		ok = ok && visit(manager, entries[count]->d_name, views);
		free(entries[count]);
	}
	free(entries);
	return ok;
}

static enum view_outcome add_if_alive(const struct manager *manager, const char *file,
				      struct stored_view **first)
{
	struct stored_view *view = NULL;
	enum view_outcome outcome = store_is_view_name(file)
					    ? store_read(manager->store, file, &view, manager->diag)
					    : VIEW_OK;

	if (view && owner_is_kept(&manager->control, view->definition.prefix)) {
		view->next = *first;
		*first = view;
	} else {
		views_free(view);
	}
	return outcome;
}

/* One file that cannot be understood must not hide the others. */
static bool add_or_note(const struct manager *manager, const char *file, struct stored_view **first)
{
	enum view_outcome outcome = add_if_alive(manager, file, first);

	if (outcome == VIEW_BAD_FILE) {
		diag_note(manager->diag, "%s", manager->diag->message);
		diag_clear(manager->diag);
	}
	return outcome != VIEW_FAILED;
}

bool views_list(const char *tracefs, struct stored_view **first, struct diag *diag)
{
	struct manager manager;
	bool ok;

	*first = NULL;
	ok = manager_open(&manager, tracefs, false, diag) &&
	     each_file(&manager, add_or_note, first);
	manager_close(&manager);
	if (!ok) {
		views_free(*first);
		*first = NULL;
	}
	return ok;
}

/* A row view's event has no prefix, so only its file can say that it is ours to remove. */
static bool remove_row_event(const struct manager *manager, const struct stored_view *view)
{
	struct path path = path_in(NULL, "dynamic_events");
	char command[sizeof("-:synthetic/") + VIEW_NAME_BYTES];

	(void)snprintf(command, sizeof(command), "-:synthetic/%s", view->definition.name);
	return !view->definition.yields_rows ||
	       control_take_back(&manager->control, &path, command, 0) != EBUSY;
}

/* Removes a file whose view is gone, and a pending one whose creator is. */
static bool forget_if_dead(const struct manager *manager, const char *file,
			   struct stored_view **unused)
{
	const char *prefix = store_pending_prefix(file);
	struct stored_view *view = NULL;
	struct diag ignored = { 0 };
	bool is_pending = prefix != NULL, is_dead = false;
	int lock = -1;

	(void)unused;
	if (is_pending || store_is_view_name(file))
		(void)store_read(manager->store, file, &view, &ignored);
	if (view)
		prefix = view->definition.prefix;
	if (prefix && owner_is_kept(&manager->control, prefix))
		is_dead = is_pending &&
			  !owner_lock(&manager->control, prefix, LOCK_EX | LOCK_NB, &lock) &&
			  owner_is_kept(&manager->control, prefix);
	else if (prefix)
		is_dead =
			owner_lock(&manager->control, prefix, LOCK_SH | LOCK_NB, &lock) == ENOENT &&
			(!view || remove_row_event(manager, view));
	if (is_dead)
		remove_file(manager, file);
	file_close(&lock);
	views_free(view);
	return true;
}

/* Names change hands only under the directory's lock. */
static void lock_store(const struct manager *manager, int how)
{
	while (manager->store >= 0 && flock(manager->store, how) && errno == EINTR)
		;
}

bool run_cleanup(const char *tracefs, unsigned *removed, struct diag *diag)
{
	struct manager manager = { .store = -1, .diag = diag };
	bool ok;

	*removed = 0;
	ok = control_open(&manager.control, tracefs, diag) &&
	     cleanup_dead(&manager.control, removed, diag);
	if (manager.control.top && store_open(false, &manager.store, diag)) {
		lock_store(&manager, LOCK_EX);
		ok = each_file(&manager, forget_if_dead, NULL) && ok;
	} else {
		ok = false;
	}
	manager_close(&manager);
	return ok;
}

static bool name_is_taken(const char *name, struct diag *diag)
{
	diag_query(diag, NO_SPAN, "there is already a materialized view \"%s\"", name);
	return diag_hint(diag, "Drop it first: DROP MATERIALIZED VIEW %s", name);
}

static bool check_name(const struct manager *manager, const struct view_definition *definition)
{
	struct store_name file = store_name_of(definition->name);
	struct stored_view *other = NULL;
	struct path event;

	if (!file.text[0])
		return diag_query(manager->diag, NO_SPAN,
				  "the name of a materialized view is at most %d letters, digits "
				  "and underscores",
				  VIEW_NAME_BYTES - 1);
	if (definition->yields_rows && !definition->name[1])
		return diag_query(
			manager->diag, NO_SPAN,
			"a view of rows becomes an event, whose name needs two letters or more");
	if (add_if_alive(manager, file.text, &other) != VIEW_OK)
		return false;
	if (other) {
		views_free(other);
		return name_is_taken(definition->name, manager->diag);
	}
	(void)snprintf(event.text, sizeof(event.text), "events/synthetic/%s", definition->name);
	return !definition->yields_rows || !control_has(&manager->control, &event) ||
	       diag_query(manager->diag, NO_SPAN, "there is already an event synthetic.%s",
			  definition->name);
}

static bool publish(const struct manager *manager, const struct view_definition *definition)
{
	struct store_name file = store_name_of(definition->name);
	bool ok;

	lock_store(manager, LOCK_EX);
	(void)forget_if_dead(manager, file.text, NULL);
	ok = !linkat(manager->store, store_pending_name(definition->prefix).text, manager->store,
		     file.text, 0);
	if (!ok && errno == EEXIST)
		name_is_taken(definition->name, manager->diag);
	else if (!ok)
		diag_system(manager->diag, "cannot write " STORE_DIRECTORY "/%s: %s", file.text,
			    strerror(errno));
	if (ok && !owner_set_kept(&manager->control, definition->prefix, true, manager->diag)) {
		remove_file(manager, file.text);
		ok = false;
	}
	lock_store(manager, LOCK_UN);
	return ok;
}

static bool check_switches(const struct manager *manager, const struct read_plan *plan)
{
	LIST_EACH(input, plan->inputs)
		if (!probes_check_switches(&manager->control, *input, manager->diag))
			return false;
	return probes_check_switches(&manager->control, &plan->program, manager->diag);
}

/* How the kernel prints a trigger is known only once that is installed. */
static bool store_fingerprints(const struct manager *manager,
			       const struct view_definition *definition, struct read_plan plan)
{
	struct watch watch = { 0 };
	bool ok = watch_program(&watch, &manager->control, &plan.program, manager->diag);

	plan.program.fingerprints = watch.files;
	ok = ok && store_write(manager->store, definition, &plan, true, manager->diag);
	watch_free(&watch);
	return ok;
}

bool view_create(const char *tracefs, const struct view_definition *definition,
		 const struct read_plan *plan, struct diag *diag)
{
	const struct program *program = &plan->program;
	struct manager manager;
	struct installation installation = { .control = &manager.control, .program = program };
	bool ok = manager_open(&manager, tracefs, true, diag) && check_name(&manager, definition) &&
		  check_switches(&manager, plan) && install_check_memory(program, diag) &&
		  install_claim(&installation, diag);

	if (ok) {
		ok = store_write(manager.store, definition, plan, false, diag) &&
		     install_apply(&installation, diag) &&
		     install_switch(&installation, &program->open, diag) &&
		     store_fingerprints(&manager, definition, *plan) &&
		     publish(&manager, definition);
		if (ok || install_remove(&installation, diag))
			remove_file(&manager, store_pending_name(definition->prefix).text);
		file_close(&installation.lock);
	}
	manager_close(&manager);
	return ok;
}

bool view_lock(const struct control *control, const struct stored_view *view, int how, int *lock,
	       struct diag *diag)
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

/*
 * perf, or a trigger that fires the event, shows only by making the event's removal fail. A row
 * view has no counts to lose, so it can be put back as it was.
 */
static bool try_removing_rows(const struct manager *manager, struct installation *installation,
			      const struct stored_view *view)
{
	const struct program *program = installation->program;

	if (!view->definition.yields_rows || install_retreat(installation, 0) != EBUSY)
		return true;
	if (install_apply(installation, manager->diag) &&
	    install_switch(installation, &program->open, manager->diag) &&
	    owner_set_kept(&manager->control, program->prefix, true, manager->diag)) {
		diag_system(manager->diag, "view \"%s\" is still used by another tool",
			    view->definition.name);
		return diag_hint(manager->diag, "Stop that, and drop the view again.");
	}
	diag_clear(manager->diag);
	return true;
}

static bool dismantle(const struct manager *manager, struct stored_view *view, int *lock)
{
	struct store_name file = store_name_of(view->definition.name);
	struct store_name pending = store_pending_name(view->definition.prefix);
	struct program commands;
	enum decoding decoding = view_file_commands(view, &commands);
	struct installation installation = { .control = &manager->control,
					     .program = &commands,
					     .is_owner = true };
	bool ok;

	if (decoding == DECODING_NO_MEMORY)
		return diag_no_memory(manager->diag);
	/* With no commands to undo, its objects are found by their prefix, as after a crash. */
	if (decoding == DECODING_INVALID) {
		commands = (struct program){ .prefix = view->definition.prefix };
		installation.has_leftovers = true;
	}
	installation.applied = commands.install.count;
	if (linkat(manager->store, file.text, manager->store, pending.text, 0) && errno != EEXIST)
		return diag_system(manager->diag, "cannot write " STORE_DIRECTORY "/%s: %s",
				   pending.text, strerror(errno));
	if (!owner_set_kept(&manager->control, view->definition.prefix, false, manager->diag) ||
	    !try_removing_rows(manager, &installation, view)) {
		remove_file(manager, pending.text);
		return false;
	}
	remove_file(manager, file.text);
	installation.lock = *lock;
	*lock = -1;
	ok = install_remove(&installation, manager->diag) && remove_row_event(manager, view);
	if (ok)
		remove_file(manager, pending.text);
	return ok || diag_system(manager->diag, "the event synthetic.%s is still in use",
				 view->definition.name);
}

bool view_drop(const char *tracefs, struct stored_view *view, struct diag *diag)
{
	struct manager manager;
	int lock = -1;
	bool ok = manager_open(&manager, tracefs, true, diag) &&
		  view_lock(&manager.control, view, LOCK_EX, &lock, diag) &&
		  view_check_unused(&manager.control, view, diag) &&
		  dismantle(&manager, view, &lock);

	file_close(&lock);
	manager_close(&manager);
	return ok;
}
