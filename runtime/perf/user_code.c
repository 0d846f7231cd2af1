#include "runtime/perf/user_code.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

struct waiting_sample {
	UT_hash_handle hh;
	uint64_t key;
	struct queued_record *sample;
	unsigned events; /* that have yet to take it */
	bool lasts;
};

/* All idle tasks have the id 0, and none has a user stack. */
static const struct perf_record idle_sample = { .kind = PERF_KIND_SAMPLE };

void user_code_drop(struct user_code *code, struct queued_record *queued)
{
	if (queued)
		mapped_file_release(&code->processes.images, queued->file);
	free(queued);
}

static void forget(struct user_code *code, struct waiting_sample *waiting)
{
	HASH_DEL(code->waiting, waiting);
	free(waiting->sample);
	free(waiting);
}

static void forget_used(struct user_code *code)
{
	if (code->used)
		forget(code, code->used);
	code->used = NULL;
}

void user_code_free(struct user_code *code)
{
	while (code->waiting)
		forget(code, code->waiting); /* NOLINT(clang-analyzer-unix.Malloc) */
	processes_free(&code->processes);
}

static uint64_t key_of(size_t sampler, uint32_t task)
{
	return (uint64_t)sampler << 32 | task;
}

static struct waiting_sample *find(const struct user_code *code, uint64_t key)
{
	struct waiting_sample *waiting;

	HASH_FIND(hh, code->waiting, &key, sizeof(key), waiting);
	return waiting;
}

static bool have_one_stack(const struct perf_record *a, const struct perf_record *b)
{
	struct text first = a->sample.user_frames, second = b->sample.user_frames;

	return first.length == second.length &&
	       (!first.length || !memcmp(first.bytes, second.bytes, first.length));
}

bool user_code_keep(struct user_code *code, struct queued_record *sample, bool lasts)
{
	const struct perf_record *record = &sample->record;
	uint64_t key = key_of(sample->sampler, record->thread);
	struct waiting_sample *waiting;

	forget_used(code);
	waiting = find(code, key);
	if (!waiting && record->thread && (waiting = calloc(1, sizeof(*waiting)))) {
		waiting->key = key;
		HASH_ADD(hh, code->waiting, key, sizeof(key), waiting);
		if (!waiting->hh.tbl) {
			free(waiting);
			waiting = NULL;
		}
	}
	if (!waiting) {
		bool is_idle = !record->thread;

		free(sample);
		return is_idle;
	}
	/* An interrupt can fire the same event between a sample and its record. */
	if (waiting->sample && !have_one_stack(&waiting->sample->record, record))
		waiting->events = 0;
	waiting->events++;
	/* A process's thread that has no stack left is dying. */
	waiting->lasts = lasts && (record->sample.user_frames.length ||
				   !processes_find(&code->processes, record->thread));
	free(waiting->sample);
	waiting->sample = sample;
	return true;
}

const struct perf_record *user_code_take(struct user_code *code, size_t sampler, uint32_t task)
{
	struct waiting_sample *waiting;

	forget_used(code);
	waiting = find(code, key_of(sampler, task));
	if (!waiting || !waiting->events)
		return task ? NULL : &idle_sample;
	if (!--waiting->events && !waiting->lasts)
		code->used = waiting;
	return &waiting->sample->record;
}

const struct perf_record *user_code_latest(const struct user_code *code, size_t sampler,
					   uint32_t task)
{
	const struct waiting_sample *waiting = find(code, key_of(sampler, task));

	if (!waiting)
		return task ? NULL : &idle_sample;
	return &waiting->sample->record;
}
