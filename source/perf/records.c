#include "source/perf/records.h"

#include <byteswap.h>
#include <string.h>
#include <sys/mman.h>

/* What every other record ends with. */
#define TRAILER_FIELDS                                                                             \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |             \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

enum {
	WORD = sizeof(uint64_t),
	/* Older headers lack these. */
	FORMAT_LOST = 1 << 4,
	BRANCH_INDEX = 1 << 17,
	BRANCH_COUNTERS = 1 << 19,
	MISC_BUILD_ID = 1 << 14,
	MISC_FILTERED = 1 << 15, /* samples that the user's own BPF filter dropped */
};

/* Past the end it gives zeros, so one check after the last field is enough. */
struct cursor {
	struct text rest;
	uint64_t fields; /* the sample type */
	bool is_short, is_swapped;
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
	return cursor->is_swapped ? bswap_64(number) : number;
}

static uint32_t take_32(struct cursor *cursor)
{
	struct text bytes = take(cursor, 1, sizeof(uint32_t));
	uint32_t number = 0;

	memcpy(&number, bytes.bytes, bytes.length);
	return cursor->is_swapped ? bswap_32(number) : number;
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
	struct cursor chain = { .rest = take(cursor, take_64(cursor), WORD),
				.is_swapped = cursor->is_swapped };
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

static void skip_counts(struct cursor *cursor, uint64_t format)
{
	uint64_t times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	uint64_t events = format & PERF_FORMAT_GROUP ? take_64(cursor) : 1;
	size_t words = 1 + (size_t)__builtin_popcountll(format & (PERF_FORMAT_ID | FORMAT_LOST));

	(void)take(cursor, (uint64_t)__builtin_popcountll(format & times), WORD);
	(void)take(cursor, events, words * WORD);
}

static void skip_branches(struct cursor *cursor, uint64_t type)
{
	uint64_t count = take_64(cursor);

	(void)take(cursor, (type & BRANCH_INDEX) != 0, WORD);
	(void)take(cursor, count, sizeof(struct perf_branch_entry));
	(void)take(cursor, type & BRANCH_COUNTERS ? count : 0, WORD);
}

static void take_sample(struct cursor *cursor, const struct perf_layout *layout,
			struct perf_record *record)
{
	record->kind = PERF_KIND_SAMPLE;
	record->id = take_field(cursor, PERF_SAMPLE_IDENTIFIER);
	record->sample.ip = take_field(cursor, PERF_SAMPLE_IP);
	take_origin(cursor, record, true);
	record->sample.period = take_field(cursor, PERF_SAMPLE_PERIOD);
	if (cursor->fields & PERF_SAMPLE_READ)
		skip_counts(cursor, layout->read_format);
	if (cursor->fields & PERF_SAMPLE_CALLCHAIN)
		take_chain(cursor, layout->most_frames, record);
	if (cursor->fields & PERF_SAMPLE_RAW)
		record->sample.raw = take(cursor, take_32(cursor), 1);
	if (cursor->fields & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(cursor, layout->branch_sample_type);
	take_user_state(cursor, layout->sample_regs_user, &record->sample.user);
}

static struct text take_string(const struct cursor *cursor)
{
	return (struct text){ cursor->rest.bytes,
			      strnlen(cursor->rest.bytes, cursor->rest.length) };
}

static void take_identity(struct cursor *cursor, uint16_t misc, struct perf_record *record)
{
	struct mapping_report *map = &record->map;

	if (misc & MISC_BUILD_ID) {
		struct text size = take(cursor, 1, sizeof(uint32_t));

		record->build_id = take(cursor, PERF_BUILD_ID_BYTES, 1);
		if (size.length && (unsigned char)size.bytes[0] < record->build_id.length)
			record->build_id.length = (unsigned char)size.bytes[0];
		return;
	}
	map->major = take_32(cursor);
	map->minor = take_32(cursor);
	map->inode = take_64(cursor);
	(void)take_64(cursor); /* the inode's generation */
}

static void take_map(struct cursor *cursor, struct perf_event_header header,
		     struct perf_record *record)
{
	struct mapping_report *map = &record->map;
	bool is_code = !(header.misc & PERF_RECORD_MISC_MMAP_DATA);

	take_task(cursor, record);
	map->task = record->thread;
	map->start = take_64(cursor);
	map->end = map->start + take_64(cursor);
	map->offset = take_64(cursor);
	if (header.type == PERF_RECORD_MMAP2) {
		take_identity(cursor, header.misc, record);
		is_code = take_32(cursor) & PROT_EXEC;
		(void)take_32(cursor); /* the flags of mmap(2) */
	}
	map->path = take_string(cursor);
	record->is_mapping = true;
	if (is_code && (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER)
		record->kind = PERF_KIND_MAP;
}

static void take_change(struct cursor *cursor, struct perf_event_header header,
			struct perf_record *record)
{
	if (header.type == PERF_RECORD_MMAP || header.type == PERF_RECORD_MMAP2) {
		take_map(cursor, header, record);
	} else if (header.type == PERF_RECORD_FORK || header.type == PERF_RECORD_EXIT) {
		record->kind = header.type == PERF_RECORD_FORK ? PERF_KIND_FORK : PERF_KIND_EXIT;
		record->process = take_32(cursor);
		(void)take_32(cursor);
		record->thread = take_32(cursor);
		record->parent = take_32(cursor);
	} else if (header.type == PERF_RECORD_COMM) {
		if (header.misc & PERF_RECORD_MISC_COMM_EXEC)
			record->kind = PERF_KIND_EXEC;
		take_task(cursor, record);
		record->name = take_string(cursor);
	} else if (header.type == PERF_RECORD_LOST ||
		   (header.type == PERF_RECORD_LOST_SAMPLES && !(header.misc & MISC_FILTERED))) {
		record->kind = PERF_KIND_LOST;
		record->is_total = header.type == PERF_RECORD_LOST_SAMPLES;
		if (header.type == PERF_RECORD_LOST)
			record->id = take_64(cursor);
		record->lost = take_64(cursor);
	} else if (header.type == PERF_RECORD_THROTTLE) {
		record->kind = PERF_KIND_THROTTLE;
	}
}

struct perf_event_header perf_header_of(const char *bytes, bool is_swapped)
{
	struct perf_event_header header;

	memcpy(&header, bytes, sizeof(header));
	if (is_swapped)
		header = (struct perf_event_header){ bswap_32(header.type), bswap_16(header.misc),
						     bswap_16(header.size) };
	return header;
}

static size_t words_of(const struct perf_layout *layout, uint64_t fields)
{
	return (size_t)__builtin_popcountll(layout->sample_type & fields);
}

uint64_t perf_record_id(const struct perf_layout *layout, struct text bytes)
{
	const uint64_t before =
		PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	const uint64_t from = PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
	struct cursor cursor = { .rest = bytes, .is_swapped = layout->is_swapped };
	bool is_outermost = layout->sample_type & PERF_SAMPLE_IDENTIFIER;

	if (!is_outermost && !(layout->sample_type & PERF_SAMPLE_ID))
		return 0;
	if (perf_header_of(bytes.bytes, layout->is_swapped).type == PERF_RECORD_SAMPLE)
		(void)take(&cursor, 1 + (is_outermost ? 0 : words_of(layout, before)), WORD);
	else if (layout->lacks_trailer)
		return 0;
	else
		(void)take(&cursor,
			   bytes.length - WORD * (is_outermost ? 1 : words_of(layout, from)), 1);
	return take_64(&cursor);
}

bool perf_record_parse(const struct perf_layout *layout, struct text bytes,
		       struct perf_record *record)
{
	size_t trailer = layout->lacks_trailer ? 0 : WORD * words_of(layout, TRAILER_FIELDS);
	struct cursor cursor = { .rest = bytes,
				 .fields = layout->sample_type,
				 .is_swapped = layout->is_swapped },
		      body = cursor;
	struct perf_event_header header;

	memset(record, 0, sizeof(*record));
	if (!take(&cursor, 1, sizeof(header)).length)
		return false;
	header = perf_header_of(bytes.bytes, layout->is_swapped);
	if (header.type == PERF_RECORD_SAMPLE) {
		unsigned mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;

		record->sample.is_user_mode = mode == PERF_RECORD_MISC_USER;
		record->sample.is_in_guest =
			mode != PERF_RECORD_MISC_USER && mode != PERF_RECORD_MISC_KERNEL;
		take_sample(&cursor, layout, record);
		return !cursor.is_short;
	}
	if (cursor.rest.length < trailer)
		return false;
	body.rest = take(&cursor, cursor.rest.length - trailer, 1);
	if (trailer) {
		take_origin(&cursor, record, false);
		record->id |= take_field(&cursor, PERF_SAMPLE_IDENTIFIER);
	}
	take_change(&body, header, record);
	return !body.is_short;
}
