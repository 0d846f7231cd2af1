#include "runtime/views/input_views.h"

#include <stdlib.h>

#include "runtime/tracefs/watch.h"

struct watched_view {
	const struct program *program;
	struct tables *tables;
	uint64_t counted_misses;
};

bool input_views_open(struct input_views *input_views, const struct control *control,
		      const struct programs *views, struct losses *losses, struct diag *diag)
{
	const struct losses before = *losses;
	bool ok;

	input_views->views = calloc(views->count + 1, sizeof(*input_views->views));
	if (!input_views->views)
		return diag_no_memory(diag);
	LIST_EACH(program, *views) {
		struct tables *tables = tables_open(control, *program, losses, diag);

		if (!tables)
			return false;
		input_views->views[input_views->count++] =
			(struct watched_view){ *program, tables, 0 };
	}
	losses->warnings = NULL;
	ok = input_views_watch(input_views, control, true, losses, diag);
	*losses = before;
	return ok;
}

bool input_views_watch(struct input_views *input_views, const struct control *control, bool is_last,
		       struct losses *losses, struct diag *diag)
{
	for (size_t i = 0; i < input_views->count; i++) {
		struct watched_view *view = &input_views->views[i];

		if (!(is_last ? tables_read(view->tables, NULL, READING_ONLY)
			      : tables_watch(view->tables)) ||
		    !watch_probes(control, view->program, &view->counted_misses, losses, diag) ||
		    !watch_still_open(control, view->program, losses, diag))
			return false;
	}
	return true;
}

void input_views_close(struct input_views *input_views)
{
	for (size_t i = 0; i < input_views->count; i++)
		tables_close(input_views->views[i].tables);
	free(input_views->views);
}
