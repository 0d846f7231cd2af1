#include "runtime/views/view_watch.h"

#include <stdlib.h>

#include "runtime/probes.h"
#include "runtime/tracefs/watch.h"

struct watched_view {
	const struct program *program;
	struct tables *tables;
	struct probe_watch probes;
};

static struct tables *add_view(struct view_watch *watch, const struct program *program,
			       const struct program *reader)
{
	struct watched_view *view = &watch->views[watch->count++];

	view->program = program;
	if (probe_watch_open(&view->probes, watch->control, program, reader, watch->diag))
		view->tables = tables_open(watch->control, program, watch->losses, watch->diag);
	return view->tables;
}

bool view_watch_open(struct view_watch *watch, const struct control *control,
		     const struct programs *views, const struct program *reader,
		     struct losses *losses, struct diag *diag)
{
	*watch = (struct view_watch){ .control = control, .losses = losses, .diag = diag };
	watch->views = calloc(views->count + 1, sizeof(*watch->views));
	if (!watch->views)
		return diag_no_memory(diag);
	LIST_EACH(program, *views)
		if (!add_view(watch, *program, reader))
			return false;
	return true;
}

struct tables *view_watch_add_reader(struct view_watch *watch, const struct program *reader)
{
	return add_view(watch, reader, reader);
}

void view_watch_close(struct view_watch *watch)
{
	for (size_t i = 0; i < watch->count; i++) {
		tables_close(watch->views[i].tables);
		probe_watch_close(&watch->views[i].probes);
	}
	free(watch->views);
}

bool view_watch_start(struct view_watch *watch)
{
	const struct losses before = *watch->losses;
	bool ok = true;

	watch->losses->warnings = NULL;
	for (size_t i = 0; ok && i < watch->count; i++)
		ok = tables_start_audit(watch->views[i].tables) &&
		     probe_watch_look(&watch->views[i].probes, false, watch->losses, watch->diag);
	*watch->losses = before;
	return ok;
}

bool view_watch_look(struct view_watch *watch, bool is_last)
{
	for (size_t i = 0; i < watch->count; i++) {
		struct watched_view *view = &watch->views[i];

		if (!tables_audit_running(view->tables, is_last) ||
		    !probe_watch_look(&view->probes, is_last, watch->losses, watch->diag) ||
		    !watch_stored(watch->control, view->program, watch->losses, watch->diag))
			return false;
	}
	return true;
}
