#include "api/session.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "api/error.h"
#include "base/escape.h"
#include "runtime/event_source.h"
#include "runtime/views/views.h"
#include "source/files/recording.h"
#include "source/machine/source.h"

enum {
	FEWEST_ENTRIES = 128, /* the kernel's own bounds */
	MOST_ENTRIES = 131072,
	SHORTEST_LIVE_INTERVAL = 1000000,
	KIB = 1024,
	LEAST_MEMORY = KIB * KIB,
	SMALLEST_BUFFER_KIB = 4,
	LARGEST_BUFFER_KIB = 64 * KIB * KIB,
};

const char *histql_version(void)
{
	return PACKAGE_VERSION;
}

struct histql *histql_open(void)
{
	struct histql *session = calloc(1, sizeof(*session));

	if (!session)
		return NULL;
	session->diag.notes = &session->notes;
	/* Without it, a stop is only noticed a moment later. */
	session->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	return session;
}

void histql_close(struct histql *session)
{
	if (!session)
		return;
	histql_finalize(session->statement);
	if (session->catalog)
		session->source->close(session->catalog);
	if (session->wake_fd >= 0)
		close(session->wake_fd);
	free(session->settings.recording);
	free(session->settings.schema);
	free(session->settings.capture);
	free(session->settings.cgroup);
	free(session->settings.record);
	views_free(session->stored_views);
	arena_free(&session->view_arena);
	arena_free(&session->script.arena);
	arena_free(&session->script.scratch);
	arena_free(&session->suggestions.arena);
	buffer_free(&session->error);
	buffer_free(&session->note);
	notes_free(&session->notes);
	free(session);
}

void session_begin(struct histql *session)
{
	diag_clear(&session->diag);
}

enum histql_status session_status(struct histql *session, bool succeeded)
{
	if (succeeded)
		return HISTQL_OK;
	if (!session->diag.failure)
		diag_system(&session->diag, "internal error: a failure with no message");
	buffer_free(&session->error);
	session->error = (struct buffer){ 0 };
	error_render(&session->diag, session->script.name, session->script.text, &session->error);
	buffer_text(&session->error);
	return session->diag.failure == FAILURE_QUERY ? HISTQL_QUERY_ERROR : HISTQL_SYSTEM_ERROR;
}

const char *histql_error(const struct histql *session)
{
	if (!session || session->error.failed)
		return "error: out of memory";
	return session->error.length ? session->error.bytes : "";
}

const char *histql_next_note(struct histql *session)
{
	struct buffer *notes = &session->notes.text;

	if (session->notes_read < notes->length) {
		struct text note = text_of(notes->bytes + session->notes_read);

		session->notes_read += note.length + 1;
		session->note.length = 0;
		session->note.failed = false;
		escape_terminal(&session->note, note);
		notes->failed |= session->note.failed;
		if (!session->note.failed)
			return buffer_text(&session->note);
	}

	bool some_are_missing = notes->failed;

	notes->length = session->notes_read = 0;
	notes->failed = false;
	return some_are_missing ? "out of memory: some notes are missing" : NULL;
}

bool session_guard(struct histql *session, struct arena *arena, bool (*work)(struct histql *))
{
	jmp_buf exhausted;
	jmp_buf *outer = arena->exhausted;

	if (setjmp(exhausted)) {
		arena->exhausted = outer;
		return diag_no_memory(&session->diag);
	}
	arena->exhausted = &exhausted;

	bool succeeded = work(session);

	arena->exhausted = outer;
	return succeeded;
}

bool session_is_free(struct histql *session)
{
	return !session->statement ||
	       diag_query(&session->diag, NO_SPAN, "the last statement is not finalized");
}

static bool in_range(struct diag *diag, const char *what, uint64_t value, uint64_t least,
		     uint64_t most)
{
	return !value || (value >= least && value <= most) ||
	       diag_query(diag, NO_SPAN, "%s must be from %" PRIu64 " to %" PRIu64 ", not %" PRIu64,
			  what, least, most, value);
}

static const enum engine engines[] = {
	[HISTQL_ENGINE_AUTO] = ENGINE_AUTO,
	[HISTQL_ENGINE_KERNEL] = ENGINE_KERNEL,
	[HISTQL_ENGINE_USER] = ENGINE_USER,
};

static bool set_number(struct settings *settings, enum histql_number_option option, uint64_t value,
		       struct diag *diag)
{
	uint64_t kib = value / KIB + (value % KIB != 0);

	switch (option) {
	case HISTQL_ENGINE:
		if (value >= ARRAY_SIZE(engines))
			return diag_query(diag, NO_SPAN, "there is no engine %" PRIu64, value);
		settings->engine = engines[value];
		return true;
	case HISTQL_DURATION:
		settings->duration = value;
		return in_range(diag, "a duration in ns", value, 1, INT64_MAX);
	case HISTQL_INTERVAL:
		settings->interval = value;
		return in_range(diag, "an interval in ns", value, 1, INT64_MAX);
	case HISTQL_RUNNING_TOTALS:
		settings->running_totals = value;
		return true;
	case HISTQL_HISTOGRAM_SUMS:
		settings->histogram_sums = value;
		return true;
	case HISTQL_EXPLAIN:
		settings->explain = value;
		return true;
	case HISTQL_AT_ONCE:
		settings->at_once = value;
		return true;
	case HISTQL_UNWIND:
		settings->unwinds_dwarf = value;
		return value <= HISTQL_UNWIND_DWARF ||
		       diag_query(diag, NO_SPAN, "there is no way to unwind %" PRIu64, value);
	case HISTQL_TABLE_SIZE:
		settings->table_size = (uint32_t)value;
		return in_range(diag, "a table's size", value, FEWEST_ENTRIES, MOST_ENTRIES);
	case HISTQL_BUFFER_SIZE:
		settings->buffer_kib = (uint32_t)kib;
		return in_range(diag, "a buffer's size in KiB", kib, SMALLEST_BUFFER_KIB,
				LARGEST_BUFFER_KIB) ||
		       diag_hint(diag, "Give a unit, as in 512K or 16M.");
	case HISTQL_MEMORY:
		settings->memory = value;
		return !value || value >= LEAST_MEMORY ||
		       diag_query(diag, NO_SPAN, "the bound on memory must be 1 MiB or more") ||
		       diag_hint(diag, "Give a unit, as in 500M or 2G.");
	case HISTQL_TARGET:
		settings->target = (pid_t)value;
		return in_range(diag, "a process id", value, 1, INT_MAX);
	case HISTQL_ONLY_TARGET:
		settings->only_target = value;
		return true;
	}
	return diag_query(diag, NO_SPAN, "there is no option %d", (int)option);
}

bool session_set_number(struct histql *session, enum histql_number_option option, uint64_t value)
{
	struct settings changed = session->settings;

	if (!set_number(&changed, option, value, &session->diag))
		return false;
	session->settings = changed;
	return true;
}

bool session_check_interval(struct histql *session)
{
	uint64_t interval = session->settings.interval;

	return !interval || interval >= SHORTEST_LIVE_INTERVAL || session->settings.recording ||
	       diag_query(&session->diag, NO_SPAN, "a live interval must be 1ms or longer");
}

uint64_t histql_get_number(const struct histql *session, enum histql_number_option option)
{
	const struct settings *settings = &session->settings;
	uint64_t engine = 0;

	switch (option) {
	case HISTQL_ENGINE:
		while (engine + 1 < ARRAY_SIZE(engines) && engines[engine] != settings->engine)
			engine++;
		return engine;
	case HISTQL_DURATION:
		return settings->duration;
	case HISTQL_INTERVAL:
		return settings->interval;
	case HISTQL_RUNNING_TOTALS:
		return settings->running_totals;
	case HISTQL_UNWIND:
		return settings->unwinds_dwarf;
	case HISTQL_TABLE_SIZE:
		return settings->table_size;
	case HISTQL_BUFFER_SIZE:
		return (uint64_t)settings->buffer_kib * KIB;
	case HISTQL_TARGET:
		return (uint64_t)settings->target;
	case HISTQL_ONLY_TARGET:
		return settings->only_target;
	case HISTQL_MEMORY:
		return settings->memory;
	case HISTQL_HISTOGRAM_SUMS:
		return settings->histogram_sums;
	case HISTQL_EXPLAIN:
		return settings->explain;
	case HISTQL_AT_ONCE:
		return settings->at_once;
	}
	return 0;
}

enum histql_status histql_set_number(struct histql *session, enum histql_number_option option,
				     uint64_t value)
{
	session_begin(session);
	return session_status(session, session_is_free(session) &&
					       session_set_number(session, option, value));
}

static bool set_path(struct histql *session, enum histql_path_option option, const char *path)
{
	struct settings *settings = &session->settings;
	bool is_source = option == HISTQL_RECORDING || option == HISTQL_SCHEMA;
	char **const places[] = {
		[HISTQL_RECORDING] = &settings->recording, [HISTQL_SCHEMA] = &settings->schema,
		[HISTQL_CAPTURE] = &settings->capture,	   [HISTQL_CGROUP] = &settings->cgroup,
		[HISTQL_RECORD] = &settings->record,
	};

	if ((size_t)option >= ARRAY_SIZE(places))
		return diag_query(&session->diag, NO_SPAN, "there is no option %d", (int)option);
	if (is_source && session->catalog && session->catalog->is_bare)
		session_forget_events(session);
	if (is_source && session->catalog)
		return diag_query(&session->diag, NO_SPAN,
				  "a session cannot change its recording or schema");
	if (option == HISTQL_CGROUP && path && !*path)
		return diag_query(&session->diag, NO_SPAN, "a cgroup's path cannot be empty");

	char *copy = path ? strdup(path) : NULL;

	if (path && !copy)
		return diag_no_memory(&session->diag);
	free(*places[option]);
	*places[option] = copy;
	return true;
}

enum histql_status histql_set_path(struct histql *session, enum histql_path_option option,
				   const char *path)
{
	session_begin(session);
	return session_status(session, session_is_free(session) && set_path(session, option, path));
}

void histql_stop(struct histql *session)
{
	int saved_errno = errno;

	session->stop_requested = true;
	(void)eventfd_write(session->wake_fd, 1);
	errno = saved_errno;
}

void histql_cancel(struct histql *session)
{
	session->cancel_requested = true;
	histql_stop(session);
}

void session_forget_stop(struct histql *session)
{
	eventfd_t ignored;

	/* In this order, a stop that comes in between is not left half recorded. */
	session->stop_requested = session->cancel_requested = false;
	(void)eventfd_read(session->wake_fd, &ignored);
}

bool session_force_facts(struct histql *session, struct facts *facts)
{
	return facts_force(facts, getenv("HISTQL_FACTS"), &session->diag);
}

static struct catalog *open_recording(struct histql *session, const char *path)
{
	const struct recording_request request = { path, session->settings.schema,
						   &session->stop_requested };
	struct recording *recording = recording_open(&request, &session->diag);

	return recording ? &recording->catalog : NULL;
}

static bool open_source(struct histql *session, const struct event_source *source, const char *path)
{
	struct facts facts = { 0 };

	if (!session_force_facts(session, &facts))
		return false;
	session->source = source;
	session->catalog =
		source->open ? source->open(path, &session->diag) : open_recording(session, path);
	/* A file of --record has forced those that its query was bound by. */
	for (enum fact fact = 0; session->catalog && fact < FACTS; fact++)
		if (session->catalog->facts.forced[fact] == TRUTH_UNKNOWN)
			session->catalog->facts.forced[fact] = facts.forced[fact];
	return session->catalog;
}

static struct catalog *open_bare(const char *path, struct diag *diag)
{
	(void)path;
	return source_open_bare(diag);
}

static bool is_never_read(const struct program *program)
{
	(void)program;
	return false;
}

bool session_open_bare_catalog(struct histql *session)
{
	static const struct event_source bare_source = { .open = open_bare,
							 .close = source_close,
							 .is_read_by = is_never_read };

	return open_source(session, &bare_source, NULL);
}

bool session_open_catalog(struct histql *session)
{
	const struct settings *settings = &session->settings;
	struct diag *diag = &session->diag;

	if (session->catalog && session->catalog->is_bare && !session->statement)
		session_forget_events(session);
	if (session->catalog)
		return true;
	if (settings->recording)
		return open_source(session, &file_source, settings->recording);
	if (settings->schema)
		return open_source(session, &schema_source, settings->schema);

	const char *tracefs = source_find_tracefs(diag);

	if (tracefs && open_source(session, &kernel_source, tracefs)) {
		session->tracefs = tracefs;
		session->catalog->facts.finder = live_finder_init(&session->finder, tracefs);
	}
	return session->catalog;
}

bool session_read_stored_views(struct histql *session)
{
	views_free(session->stored_views);
	session->stored_views = NULL;
	return !session->tracefs ||
	       views_list(session->tracefs, &session->stored_views, &session->diag);
}

void session_forget_events(struct histql *session)
{
	if (!session->tracefs && !(session->catalog && session->catalog->is_bare))
		return;
	session->source->close(session->catalog);
	session->catalog = NULL;
	session->tracefs = NULL;
}
