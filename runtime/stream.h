/* runtime/stream.h - reads a run's rings while events arrive, and decides how far is safe to go. */
#ifndef RUNTIME_STREAM_H
#define RUNTIME_STREAM_H

#include "runtime/control.h"
#include "runtime/routes.h"

struct stream;

/*
 * Opens the rings of each place that has routes. `instances` has the places' names. The arguments
 * outlive it. Every call that returns false or NULL has filled the routes' `diag`.
 */
struct stream *stream_open(const struct control *control, const char *const *instances,
			   struct routes *routes);
void stream_close(struct stream *stream);

/* As run_collect(). */
bool stream_collect(struct stream *stream, uint64_t until, int wait_ms, int wake_fd, bool *reached);

/* No more events will be recorded. */
void stream_end(struct stream *stream);

/* Counts overruns, and finds out whether another tool took or cleared events. */
bool stream_watch(struct stream *stream);
uint64_t stream_event_count(const struct stream *stream);

#endif
