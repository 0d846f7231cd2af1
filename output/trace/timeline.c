#include "output/trace/timeline.h"

#include <inttypes.h>
#include <uthash.h>

#include "base/escape.h"
#include "output/number.h"

enum {
	LANES = 16,
	DEPTH = 200, /* of slices within slices; Perfetto takes 255 */
	BATCH_BYTES = 16 << 20,
	MICROSECOND_DIGITS = 3,
	/* Made-up ids, above those that Linux gives to tasks. */
	CPUS_PID = (1 << 22) + 1,
	QUERIES_PID,
	FIRST_MADE_UP_TID,
};

struct lane {
	int64_t tid;
	uint64_t end; /* of its last slice in any batch so far */
};

struct track {
	UT_hash_handle hh;
	struct track_key {
		int64_t kind, number;
	} key;
	size_t order;
	int64_t pid;
	bool is_used;
	struct buffer name;
	struct lane lanes[LANES]; /* a `tid` of 0 has not been needed */
};

struct slice {
	struct track *track;
	uint64_t start, end;
	size_t offset, length; /* of its members */
};

/* The ends of the slices that a lane has open, the innermost last. */
struct nest {
	uint64_t floor; /* before which an earlier batch has the lane */
	uint64_t ends[DEPTH];
	size_t depth;
};

struct timeline {
	struct track *tracks;
	struct buffer slices, members; /* of the batch */
	struct nest nests[LANES];      /* of the track that is being laid out */
	int64_t next_tid;
	uint64_t next_id;
};

struct timeline *timeline_open(struct buffer *out)
{
	struct timeline *timeline = calloc(1, sizeof(*timeline));

	if (timeline)
		timeline->next_tid = FIRST_MADE_UP_TID;
	buffer_printf(out,
		      "{\"traceEvents\":[\n"
		      "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":"
		      "\"CPUs\"}},\n"
		      "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":"
		      "\"Queries\"}}",
		      CPUS_PID, QUERIES_PID);
	return timeline;
}

struct track *timeline_track(struct timeline *timeline, enum track_kind kind, int64_t number)
{
	/* Perfetto has its own use for task 0, and takes ids of 32 bits. */
	bool is_real = kind == TRACK_TASK && number > 0 && number < CPUS_PID;
	struct track_key key = { kind, number };
	struct track *track;

	/* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult) */
	HASH_FIND(hh, timeline->tracks, &key, sizeof(key), track);
	if (track)
		return track;
	track = calloc(1, sizeof(*track));
	if (!track)
		return NULL;
	track->key = key;
	track->order = HASH_COUNT(timeline->tracks);
	track->lanes[0].tid = is_real ? number : timeline->next_tid++;
	track->pid = kind == TRACK_TASK	 ? track->lanes[0].tid
		     : kind == TRACK_CPU ? CPUS_PID
					 : QUERIES_PID;
	HASH_ADD(hh, timeline->tracks, key, sizeof(key), track);
	if (track->hh.tbl)
		return track;
	free(track);
	return NULL;
}

void track_set_name(struct track *track, struct text name)
{
	track->name.length = 0;
	buffer_add(&track->name, name.bytes, name.length);
}

void track_set_process(struct track *track, int64_t tgid)
{
	if (!track->is_used && tgid > 0 && tgid < CPUS_PID)
		track->pid = tgid;
}

/* Times are in microseconds, written from the integer so that no nanosecond is rounded. */
static void begin_event(struct buffer *out, char phase, uint64_t time, int64_t pid, int64_t tid)
{
	buffer_puts(out, ",\n{\"ph\":\"");
	put_byte(out, phase);
	buffer_puts(out, "\",\"ts\":");
	put_scaled(out, time, MICROSECOND_DIGITS);
	buffer_puts(out, ",\"pid\":");
	put_unsigned(out, (uint64_t)pid);
	buffer_puts(out, ",\"tid\":");
	put_unsigned(out, (uint64_t)tid);
}

/*
 * Perfetto reads a start as text, but a duration as a double, which it multiplies and cuts. Where
 * that would lose a nanosecond, a tenth of one is added.
 */
static void put_duration(struct buffer *out, uint64_t duration)
{
	buffer_puts(out, ",\"dur\":");
	if (duration < 1ULL << 48 && (uint64_t)((double)duration / 1000 * 1000) < duration)
		put_scaled(out, duration * 10 + 1, MICROSECOND_DIGITS + 1);
	else
		put_scaled(out, duration, MICROSECOND_DIGITS);
}

static void end_event(struct buffer *out, struct text members)
{
	put_byte(out, ',');
	buffer_add(out, members.bytes, members.length);
	put_byte(out, '}');
}

void timeline_add_instant(struct track *track, uint64_t time, struct text members,
			  struct buffer *out)
{
	track->is_used = true;
	begin_event(out, 'i', time, track->pid, track->lanes[0].tid);
	buffer_puts(out, ",\"s\":\"t\"");
	end_event(out, members);
}

void timeline_add_mark(uint64_t time, struct text name, struct buffer *out)
{
	begin_event(out, 'i', time, QUERIES_PID, QUERIES_PID);
	buffer_puts(out, ",\"s\":\"g\",\"cat\":\"histql\",\"name\":");
	escape_json(out, name);
	put_byte(out, '}');
}

/* By track, and then with each slice before those that it holds. */
static int compare_slices(const void *first, const void *second)
{
	const struct slice *a = first, *b = second;

	if (a->track != b->track)
		return a->track->order < b->track->order ? -1 : 1;
	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	if (a->end != b->end)
		return a->end > b->end ? -1 : 1;
	return (a->offset > b->offset) - (a->offset < b->offset);
}

static bool nest_takes(struct nest *nest, const struct slice *slice)
{
	while (nest->depth && nest->ends[nest->depth - 1] <= slice->start)
		nest->depth--;
	if (slice->start < nest->floor || nest->depth == DEPTH ||
	    (nest->depth && nest->ends[nest->depth - 1] < slice->end))
		return false;
	nest->ends[nest->depth++] = slice->end;
	return true;
}

/* With no lane left. Perfetto finds room under the process for a pair that has an id of its own. */
static void put_pair(struct timeline *timeline, const struct slice *slice, struct text members,
		     struct buffer *out)
{
	const struct track *track = slice->track;

	timeline->next_id++;
	for (const char *phase = "be"; *phase; phase++) {
		begin_event(out, *phase, *phase == 'b' ? slice->start : slice->end, track->pid,
			    track->lanes[0].tid);
		buffer_printf(out, ",\"id2\":{\"local\":\"0x%" PRIx64 "\"}", timeline->next_id);
		end_event(out, members);
	}
}

static void put_slice(struct timeline *timeline, const struct slice *slice, struct buffer *out)
{
	struct text members = { timeline->members.bytes + slice->offset, slice->length };

	for (size_t i = 0; i < LANES; i++) {
		struct lane *lane = &slice->track->lanes[i];

		if (!nest_takes(&timeline->nests[i], slice))
			continue;
		if (!lane->tid)
			lane->tid = timeline->next_tid++;
		if (slice->end > lane->end)
			lane->end = slice->end;
		begin_event(out, 'X', slice->start, slice->track->pid, lane->tid);
		put_duration(out, slice->end - slice->start);
		end_event(out, members);
		return;
	}
	put_pair(timeline, slice, members, out);
}

static void put_batch(struct timeline *timeline, struct buffer *out)
{
	struct slice *slices = (struct slice *)timeline->slices.bytes;
	size_t count = timeline->slices.length / sizeof(*slices);

	out->failed |= timeline->slices.failed || timeline->members.failed;
	if (!count || out->failed)
		return;
	qsort(slices, count, sizeof(*slices), compare_slices);
	for (size_t i = 0; i < count; i++) {
		for (size_t lane = 0;
		     lane < LANES && (!i || slices[i].track != slices[i - 1].track); lane++) {
			timeline->nests[lane].floor = slices[i].track->lanes[lane].end;
			timeline->nests[lane].depth = 0;
		}
		put_slice(timeline, &slices[i], out);
	}
	timeline->slices.length = timeline->members.length = 0;
}

void timeline_add_slice(struct timeline *timeline, struct track *track, uint64_t start,
			uint64_t duration, struct text members, struct buffer *out)
{
	struct slice slice = { track, start, start + duration, timeline->members.length,
			       members.length };

	track->is_used = true;
	buffer_add(&timeline->slices, &slice, sizeof(slice));
	buffer_add(&timeline->members, members.bytes, members.length);
	out->failed |= timeline->slices.failed || timeline->members.failed;
	if (timeline->members.length + timeline->slices.length >= BATCH_BYTES)
		put_batch(timeline, out);
}

static void put_name(const char *what, const struct track *track, size_t lane, struct buffer *name,
		     struct buffer *out)
{
	buffer_printf(out,
		      ",\n{\"ph\":\"M\",\"name\":\"%s_name\",\"pid\":%" PRId64 ",\"tid\":%" PRId64
		      ",\"args\":{\"name\":",
		      what, track->pid, track->lanes[lane].tid);
	escape_json(out, buffer_contents(name));
	buffer_puts(out, "}}");
	out->failed |= name->failed;
}

static void put_names(struct track *track, struct buffer *out)
{
	static const char *const kinds[] = {
		[TRACK_TASK] = "task", [TRACK_CPU] = "CPU", [TRACK_QUERY] = "query"
	};
	struct buffer *name = &track->name;
	bool is_named = name->length;
	size_t length;

	if (!is_named)
		buffer_printf(name, "%s %" PRId64, kinds[track->key.kind], track->key.number);
	if (track->pid == track->lanes[0].tid)
		put_name("process", track, 0, name, out);
	put_name("thread", track, 0, name, out);
	if (is_named)
		buffer_printf(name, " %" PRId64, track->key.number);
	length = name->length;
	for (size_t lane = 1; lane < LANES && track->lanes[lane].tid; lane++) {
		name->length = length;
		buffer_printf(name, " (lane %zu)", lane + 1);
		put_name("thread", track, lane, name, out);
	}
}

void timeline_end(struct timeline *timeline, struct buffer *out)
{
	put_batch(timeline, out);
	for (struct track *track = timeline->tracks; track; track = track->hh.next)
		put_names(track, out);
	buffer_puts(out, "\n]");
}

void timeline_close(struct timeline *timeline)
{
	struct track *track;

	if (!timeline)
		return;
	track = timeline->tracks;
	HASH_CLEAR(hh, timeline->tracks);
	for (struct track *next; track; track = next) {
		next = track->hh.next;
		buffer_free(&track->name);
		free(track);
	}
	buffer_free(&timeline->slices);
	buffer_free(&timeline->members);
	free(timeline);
}
