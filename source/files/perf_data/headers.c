/* source/files/perf_data/headers.c - all of a perf.data but the kernel's records. */
#include <string.h>
#include <uthash.h>

#include "source/files/perf_data/perf_data.h"

enum {
	PIPE_HEADER_BYTES = 16,
	SECTION_BYTES = 16, /* an offset and a size */
	FEATURE_WORDS = 4,
	MOST_ATTRIBUTES = 1 << 16,
	DEFAULT_FRAMES = 127,
	BUILD_ID_ROOM = 24,
	BUILD_ID_HAS_SIZE = 1 << 15, /* in `misc`; it follows the longest id */
	FLAG_FREQUENCY = 10,
	FLAG_SAMPLE_ID_ALL = 18,
};

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_IDS = 2,
	FEATURE_HOST = 3,
	FEATURE_RELEASE = 4,
	FEATURE_ARCHITECTURE = 6,
	FEATURE_EVENT_NAMES = 12,
	FEATURE_DIRECTORY = 24,
	FEATURE_CLOCK = 29,
};

struct event_id {
	UT_hash_handle hh;
	uint64_t id;
	size_t attributes;
};

struct built_file {
	UT_hash_handle hh;
	struct text build_id;
};

static bool is_left(const struct walk *walk)
{
	return walk->at < walk->end && walking(walk);
}

/* Attributes grow at their end, so a member that an older perf lacks is 0. */
static uint64_t member_at(const struct walk *attributes, size_t offset, size_t size)
{
	struct walk member = walk_from(attributes, attributes->at + offset);

	return offset + size <= attributes->end - attributes->at ? walk_number(&member, size) : 0;
}

#define MEMBER(walk, name)                                                                         \
	member_at(walk, offsetof(struct perf_event_attr, name),                                    \
		  sizeof(((struct perf_event_attr *)NULL)->name))

/* They are bit fields, which a big-endian compiler fills from the top. */
static bool has_flag(const struct walk *attributes, unsigned flag)
{
	bool is_big = attributes->input->swapped == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
	size_t offset = offsetof(struct perf_event_attr, read_format) + sizeof(uint64_t);

	return member_at(attributes, offset, sizeof(uint64_t)) >> (is_big ? 63 - flag : flag) & 1;
}

static void add_attributes(struct perf_data *data, struct walk walk)
{
	unsigned frames = (unsigned)MEMBER(&walk, sample_max_stack);
	const struct perf_attributes attributes = {
		.layout = { .sample_type = MEMBER(&walk, sample_type),
			    .sample_regs_user = MEMBER(&walk, sample_regs_user),
			    .most_frames = frames ? frames : DEFAULT_FRAMES,
			    .read_format = MEMBER(&walk, read_format),
			    .branch_sample_type = MEMBER(&walk, branch_sample_type),
			    .lacks_trailer = !has_flag(&walk, FLAG_SAMPLE_ID_ALL),
			    .is_swapped = walk.input->swapped },
		.type = (uint32_t)MEMBER(&walk, type),
		.config = MEMBER(&walk, config),
		.period = has_flag(&walk, FLAG_FREQUENCY) ? 0 : MEMBER(&walk, sample_period),
	};

	if (walk_expect(&walk, walk.end - walk.at >= PERF_ATTR_SIZE_VER0,
			"an event's attributes are too short") &&
	    walk_expect(&walk, data->attributes.count < MOST_ATTRIBUTES, "it has too many events"))
		LIST_PUSH(&data->tracing.arena, data->attributes, attributes);
}

static struct event_id *find_id(const struct perf_data *data, uint64_t id)
{
	struct event_id *found;

	HASH_FIND(hh, data->ids, &id, sizeof(id), found);
	return found;
}

struct perf_attributes *perf_attributes_of(const struct perf_data *data, uint64_t id)
{
	const struct event_id *found = find_id(data, id);

	return found ? &data->attributes.items[found->attributes] : NULL;
}

/* Those of the last attributes: one for each CPU or thread that the event was opened on. */
static void add_ids(struct perf_data *data, struct walk walk)
{
	while (is_left(&walk)) {
		struct event_id *entry = NEW(&data->tracing.arena, struct event_id);

		entry->id = walk_number(&walk, sizeof(uint64_t));
		entry->attributes = data->attributes.count - 1;
		if (!walk_expect(&walk, !find_id(data, entry->id), "two events have one id"))
			return;
		HASH_ADD(hh, data->ids, id, sizeof(entry->id), entry);
		if (!entry->hh.tbl)
			diag_no_memory(walk.input->diag);
	}
}

struct text perf_build_id_of(const struct perf_data *data, struct text path)
{
	struct built_file *found;

	HASH_FIND(hh, data->files, path.bytes, path.length, found);
	return found ? found->build_id : text_of("");
}

void perf_headers_free(struct perf_data *data)
{
	HASH_CLEAR(hh, data->ids);
	HASH_CLEAR(hh, data->files);
}

static void add_build_id(struct perf_data *data, uint64_t misc, struct walk body)
{
	unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct buffer *id = &data->tracing.scratch;
	struct arena *arena = &data->tracing.arena;
	char path[WALK_STRING_BYTES];
	struct built_file *file;
	size_t length;

	walk_part(&body, sizeof(uint32_t)); /* the machine's pid, which tells guests apart */
	walk_bytes(&body, BUILD_ID_ROOM, id);
	walk_string(&body, path);
	if (!walking(&body) || (mode != PERF_RECORD_MISC_KERNEL && mode != PERF_RECORD_MISC_USER) ||
	    perf_build_id_of(data, text_of(path)).length)
		return;
	length = misc & BUILD_ID_HAS_SIZE ? (unsigned char)id->bytes[PERF_BUILD_ID_BYTES]
					  : PERF_BUILD_ID_BYTES;
	if (!walk_expect(&body, length && length <= PERF_BUILD_ID_BYTES,
			 "a build id has an impossible size"))
		return;
	file = NEW(arena, struct built_file);
	file->build_id = (struct text){ arena_copy(arena, id->bytes, length), length };
	HASH_ADD_KEYPTR(hh, data->files, arena_printf(arena, "%s", path), strlen(path), file);
	if (!file->hh.tbl)
		diag_no_memory(body.input->diag);
}

static void read_build_ids(struct perf_data *data, struct walk walk)
{
	while (is_left(&walk)) {
		uint64_t misc, size;

		walk_part(&walk, sizeof(uint32_t));
		misc = walk_number(&walk, sizeof(uint16_t));
		size = walk_number(&walk, sizeof(uint16_t));
		add_build_id(data, misc, walk_part(&walk, size - sizeof(struct perf_event_header)));
	}
}

static const char *read_string(struct perf_data *data, struct walk *walk)
{
	struct walk bytes = walk_part(walk, walk_number(walk, sizeof(uint32_t)));
	char text[WALK_STRING_BYTES];

	return is_left(&bytes) ? arena_printf(&data->tracing.arena, "%s", walk_string(&bytes, text))
			       : "";
}

static void read_event_names(struct perf_data *data, struct walk walk)
{
	uint64_t left = walk_number(&walk, sizeof(uint32_t));
	uint64_t attribute_bytes = walk_number(&walk, sizeof(uint32_t));

	for (data->names.count = 0; left && walking(&walk); left--) {
		uint64_t ids;

		walk_part(&walk, attribute_bytes);
		ids = walk_number(&walk, sizeof(uint32_t));
		LIST_PUSH(&data->tracing.arena, data->names, read_string(data, &walk));
		walk_part(&walk, ids * sizeof(uint64_t));
	}
}

static void read_clock(struct perf_data *data, struct walk walk)
{
	struct catalog *catalog = &data->tracing.recording.catalog;
	uint64_t version = walk_number(&walk, sizeof(uint32_t));

	if (version != 1)
		return;
	walk_part(&walk, sizeof(uint32_t)); /* the clock's id */
	catalog->wall_clock_offset = walk_number(&walk, sizeof(uint64_t));
	catalog->wall_clock_offset -= walk_number(&walk, sizeof(uint64_t));
	catalog->has_wall_clock = true;
}

/* The task names that follow are not needed: the records have them as of each moment. */
static void read_tracing_data(struct perf_data *data, struct walk walk)
{
	const struct walk start = walk;
	bool swapped = walk.input->swapped;
	char version[WALK_STRING_BYTES];
	jmp_buf exhausted;

	if (!tracing_data_read_start(&data->tracing, &walk, version) ||
	    !walk_expect(&start, walk.input->swapped == swapped, "it has two byte orders"))
		return;
	memcpy(exhausted, data->tracing.exhausted, sizeof(exhausted));
	for (enum tracing_part part = 0; part != TRACING_TASK_NAMES && walking(&walk); part++)
		tracing_data_read_part(&data->tracing, part, &walk, false);
	memcpy(data->tracing.exhausted, exhausted, sizeof(exhausted));
}

static void read_feature(struct perf_data *data, uint64_t feature, struct walk walk)
{
	switch (feature) {
	case FEATURE_TRACING_DATA:
		read_tracing_data(data, walk);
		break;
	case FEATURE_BUILD_IDS:
		read_build_ids(data, walk);
		break;
	case FEATURE_HOST:
		data->host = read_string(data, &walk);
		break;
	case FEATURE_RELEASE:
		data->release = read_string(data, &walk);
		break;
	case FEATURE_ARCHITECTURE:
		data->architecture = read_string(data, &walk);
		if (data->host)
			data->tracing.recording.catalog.uname =
				arena_printf(&data->tracing.arena, "Linux %s %s %s", data->host,
					     data->release, data->architecture);
		break;
	case FEATURE_EVENT_NAMES:
		read_event_names(data, walk);
		break;
	case FEATURE_CLOCK:
		read_clock(data, walk);
		break;
	case FEATURE_DIRECTORY:
		diag_system(walk.input->diag,
			    "%s is a part of the directory that `perf record --threads` makes",
			    walk.input->path);
		diag_hint(walk.input->diag,
			  "`perf inject -i DIRECTORY -o FILE` makes one file of it.");
		break;
	default:
		break;
	}
}

bool perf_read_header_record(struct perf_data *data, uint32_t type, uint16_t misc, struct walk body,
			     struct walk payload)
{
	if (type == RECORD_ATTRIBUTES) {
		uint64_t size = MEMBER(&body, size);

		add_attributes(data, walk_part(&body, size ? size : PERF_ATTR_SIZE_VER0));
		add_ids(data, body);
	} else if (type == RECORD_TRACING_DATA) {
		read_tracing_data(data, payload);
	} else if (type == RECORD_BUILD_ID) {
		add_build_id(data, misc, body);
	} else if (type == RECORD_FEATURE) {
		uint64_t feature = walk_number(&body, sizeof(uint64_t));

		read_feature(data, feature, body);
	}
	return walking(&body);
}

static struct walk read_section(struct walk *walk, const struct walk *file)
{
	struct walk start = walk_from(file, walk_number(walk, sizeof(uint64_t)));

	return walk_part(&start, walk_number(walk, sizeof(uint64_t)));
}

static void read_attributes(struct perf_data *data, struct walk walk, uint64_t each,
			    const struct walk *file)
{
	while (is_left(&walk)) {
		add_attributes(data, walk_part(&walk, each - SECTION_BYTES));
		add_ids(data, read_section(&walk, file));
	}
}

/* A table of their sections follows the records. */
static void read_features(struct perf_data *data, struct walk bits, const struct walk *file)
{
	struct walk table = walk_from(file, data->records.end);

	for (unsigned word = 0; word < FEATURE_WORDS; word++) {
		uint64_t present = walk_number(&bits, sizeof(uint64_t));

		for (unsigned bit = 0; bit < 64 && walking(file); bit++)
			if (present >> bit & 1)
				read_feature(data, 64 * word + bit, read_section(&table, file));
	}
}

bool perf_read_headers(struct perf_data *data, struct walk file)
{
	struct walk header = file, attributes;
	uint64_t each;

	walk_part(&header, sizeof(uint64_t)); /* the magic */
	data->is_pipe = walk_number(&header, sizeof(uint64_t)) == PIPE_HEADER_BYTES;
	data->records = header;
	if (data->is_pipe)
		return walking(&file);
	each = walk_number(&header, sizeof(uint64_t));
	attributes = read_section(&header, &file);
	data->records = read_section(&header, &file);
	walk_part(&header, SECTION_BYTES); /* unused since Linux 3.11 */
	read_attributes(data, attributes, each, &file);
	/* perf writes their size, and the features, only as it ends. */
	if (data->records.at == data->records.end)
		data->cut_at = data->records.end = file.end;
	else
		read_features(data, header, &file);
	return walking(&file);
}
