#include "source/perf/records.h"

#include <string.h>
#include <sys/mman.h>

/* What every other record ends with. */
#define TRAILER_FIELDS                                                                             \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |             \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

enum {
	WORD = sizeof(uint64_t)
};

/* Past the end it gives zeros, so one check after the last field is enough. */
struct cursor {
	struct text rest;
	uint64_t fields; /* the sample type */
	bool is_short;
};

static struct text take(struct cursor *cursor, uint64_t count, size_t size)
{
	struct text taken = { cursor->rest.bytes, 0 };

	cursor->is_short |= count > cursor->rest.length / size;
	if (!cursor->is_short)
		taken.length = (size_t)count * size;
	cursor->rest.bytes += taken.length;
	cursor->rest.length -= taken.length;
	return taken;
}

static uint64_t take_64(struct cursor *cursor)
{
	struct text bytes = take(cursor, 1, sizeof(uint64_t));
	uint64_t number = 0;

	memcpy(&number, bytes.bytes, bytes.length);
	return number;
}

static uint32_t take_32(struct cursor *cursor)
{
	struct text bytes = take(cursor, 1, sizeof(uint32_t));
	uint32_t number = 0;

	memcpy(&number, bytes.bytes, bytes.length);
	return number;
}

static uint64_t take_field(struct cursor *cursor, uint64_t field)
{
	return cursor->fields & field ? take_64(cursor) : 0;
}

static void take_task(struct cursor *cursor, struct perf_record *record)
{
	record->process = take_32(cursor);
	record->thread = take_32(cursor);
}

static void take_origin(struct cursor *cursor, struct perf_record *record, bool has_address)
{
	if (cursor->fields & PERF_SAMPLE_TID)
		take_task(cursor, record);
	record->time = take_field(cursor, PERF_SAMPLE_TIME);
	if (has_address)
		(void)take_field(cursor, PERF_SAMPLE_ADDR);
	record->id |= take_field(cursor, PERF_SAMPLE_ID);
	(void)take_field(cursor, PERF_SAMPLE_STREAM_ID);
	if (cursor->fields & PERF_SAMPLE_CPU) {
		record->cpu = take_32(cursor);
		(void)take_32(cursor);
	}
}

/* Marks divide a chain into the kernel's frames, the user's and a guest's. */
static void take_chain(struct cursor *cursor, unsigned most_frames, struct perf_record *record)
{
	struct cursor chain = { .rest = take(cursor, take_64(cursor), WORD) };
	struct text *part = NULL;
	unsigned frames = 0;

	while (chain.rest.length) {
		uint64_t entry = take_64(&chain);

		if (entry < (uint64_t)PERF_CONTEXT_MAX) {
			frames++;
			if (part)
				part->length += WORD;
			continue;
		}
		part = entry == (uint64_t)PERF_CONTEXT_KERNEL ? &record->sample.kernel_frames
							      : NULL;
		if (entry == (uint64_t)PERF_CONTEXT_USER)
			part = &record->sample.user_frames;
		if (part)
			*part = (struct text){ chain.rest.bytes, 0 };
	}
	record->sample.is_cut = most_frames && frames >= most_frames;
}

static void take_user_state(struct cursor *cursor, uint64_t register_mask, struct user_state *user)
{
	uint64_t abi = take_field(cursor, PERF_SAMPLE_REGS_USER), size;
	struct text registers =
		take(cursor, abi ? (uint64_t)__builtin_popcountll(register_mask) : 0, WORD);

	if (abi == PERF_SAMPLE_REGS_ABI_64)
		user->registers = registers;
	size = take_field(cursor, PERF_SAMPLE_STACK_USER);
	user->stack = take(cursor, size, 1);
	size = size ? take_64(cursor) : 0;
	if (size < user->stack.length)
		user->stack.length = (size_t)size;
}

static bool take_sample(struct cursor *cursor, const struct perf_layout *layout,
			struct perf_record *record)
{
	record->kind = PERF_KIND_SAMPLE;
	record->id = take_field(cursor, PERF_SAMPLE_IDENTIFIER);
	record->sample.ip = take_field(cursor, PERF_SAMPLE_IP);
	take_origin(cursor, record, true);
	(void)take_field(cursor, PERF_SAMPLE_PERIOD);
	if (cursor->fields & PERF_SAMPLE_CALLCHAIN)
		take_chain(cursor, layout->most_frames, record);
	if (cursor->fields & PERF_SAMPLE_RAW)
		record->sample.raw = take(cursor, take_32(cursor), 1);
	take_user_state(cursor, layout->sample_regs_user, &record->sample.user);
	/* The sizes of these two depend on attributes that the layout lacks. */
	return !(cursor->fields & (PERF_SAMPLE_READ | PERF_SAMPLE_BRANCH_STACK));
}

static void take_map(struct cursor *cursor, struct perf_record *record)
{
	struct mapping_report *map = &record->map;

	take_task(cursor, record);
	map->task = record->thread;
	map->start = take_64(cursor);
	map->end = map->start + take_64(cursor);
	map->offset = take_64(cursor);
	map->major = take_32(cursor);
	map->minor = take_32(cursor);
	map->inode = take_64(cursor);
	(void)take_64(cursor); /* the inode's generation */
	if (take_32(cursor) & PROT_EXEC)
		record->kind = PERF_KIND_MAP;
	(void)take_32(cursor); /* the flags of mmap(2) */
	map->path = (struct text){ cursor->rest.bytes,
				   strnlen(cursor->rest.bytes, cursor->rest.length) };
}

static void take_change(struct cursor *cursor, struct perf_event_header header,
			struct perf_record *record)
{
	if (header.type == PERF_RECORD_MMAP2) {
		take_map(cursor, record);
	} else if (header.type == PERF_RECORD_FORK || header.type == PERF_RECORD_EXIT) {
		record->kind = header.type == PERF_RECORD_FORK ? PERF_KIND_FORK : PERF_KIND_EXIT;
		record->process = take_32(cursor);
		(void)take_32(cursor);
		record->thread = take_32(cursor);
		record->parent = take_32(cursor);
	} else if (header.type == PERF_RECORD_COMM && header.misc & PERF_RECORD_MISC_COMM_EXEC) {
		record->kind = PERF_KIND_EXEC;
		take_task(cursor, record);
	} else if (header.type == PERF_RECORD_LOST || header.type == PERF_RECORD_LOST_SAMPLES) {
		record->kind = PERF_KIND_LOST;
		if (header.type == PERF_RECORD_LOST)
			record->id = take_64(cursor);
		record->lost = take_64(cursor);
	} else if (header.type == PERF_RECORD_THROTTLE) {
		record->kind = PERF_KIND_THROTTLE;
	}
}

bool perf_record_parse(const struct perf_layout *layout, struct text bytes,
		       struct perf_record *record)
{
	size_t trailer = (size_t)WORD * __builtin_popcountll(layout->sample_type & TRAILER_FIELDS);
	struct cursor cursor = { .rest = bytes, .fields = layout->sample_type }, body = { 0 };
	struct perf_event_header header;

	memset(record, 0, sizeof(*record));
	if (!take(&cursor, 1, sizeof(header)).length)
		return false;
	memcpy(&header, bytes.bytes, sizeof(header));
	if (header.type == PERF_RECORD_SAMPLE) {
		record->sample.is_user_mode =
			(header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
		return take_sample(&cursor, layout, record) && !cursor.is_short;
	}
	if (cursor.rest.length < trailer)
		return false;
	body.rest = take(&cursor, cursor.rest.length - trailer, 1);
	take_origin(&cursor, record, false);
	record->id |= take_field(&cursor, PERF_SAMPLE_IDENTIFIER);
	take_change(&body, header, record);
	return !body.is_short;
}
