#include "runtime/upstream.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/watch.h"

struct watched_view {
	const struct program *program;
	struct tables *tables;
	uint64_t counted_misses;
};

bool upstream_open(struct upstream *upstream, const struct control *control,
		   const struct programs *views, struct diag *diag)
{
	uint64_t lost[LOSS_CAUSES];
	size_t notes = diag->notes.length;
	bool ok;

	upstream->views = calloc(views->count + 1, sizeof(*upstream->views));
	if (!upstream->views)
		return diag_no_memory(diag);
	LIST_EACH(program, *views) {
		struct tables *tables = tables_open(control, *program, diag);

		if (!tables)
			return false;
		upstream->views[upstream->count++] = (struct watched_view){ *program, tables, 0 };
	}
	memcpy(lost, diag->lost, sizeof(lost));
	ok = upstream_watch(upstream, control, true, diag);
	memcpy(diag->lost, lost, sizeof(lost));
	diag->notes.length = notes;
	return ok;
}

bool upstream_watch(struct upstream *upstream, const struct control *control, bool is_last,
		    struct diag *diag)
{
	for (size_t i = 0; i < upstream->count; i++) {
		struct watched_view *view = &upstream->views[i];

		if (!(is_last ? tables_read(view->tables, NULL, READING_ONLY)
			      : tables_watch(view->tables)) ||
		    !watch_probes(control, view->program, &view->counted_misses, diag) ||
		    !watch_still_open(control, view->program, diag))
			return false;
	}
	return true;
}

void upstream_close(struct upstream *upstream)
{
	for (size_t i = 0; i < upstream->count; i++)
		tables_close(upstream->views[i].tables);
	free(upstream->views);
}
