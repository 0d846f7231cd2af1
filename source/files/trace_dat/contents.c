/* source/files/trace_dat/contents.c - follows trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5). */
#include "source/files/trace_dat/contents.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "source/file.h"

enum option {
	OPTION_DONE = 0,
	OPTION_DATE = 1,
	OPTION_CPU_STATISTICS = 2,
	OPTION_BUFFER = 3,
	OPTION_CLOCK = 4,
	OPTION_UNAME = 5,
	OPTION_TICKS_TO_NANOSECONDS = 14,
	OPTION_FIRST_SECTION = 16, /* these hold the offset of a section */
	OPTION_SYMBOLS = 19,
	OPTION_LAST_SECTION = 21,
	OPTION_TEXT_BUFFER = 22,
};

enum {
	SECTION_COMPRESSED = 1,
	TEXT_BYTES = 1024,
	SMALLEST_PAGE = 512,
	LARGEST_PAGE = 16 << 20,
	MOST_CPUS = 16384,
	MOST_SECTIONS = 4096,
};

/* After a fault, every read gives zeros, so that a walk needs to check only in its loops. */
struct walk {
	struct arena *arena;
	int fd;
	uint64_t at, size;
	unsigned version, page_size;
	struct contents *contents;
	LIST(uint64_t) tables; /* version 6: for each instance, where its CPUs are listed */
	int error;
	bool is_short, is_text;
	const char *damage;
};

static bool walking(const struct walk *walk)
{
	return !walk->error && !walk->is_short && !walk->is_text && !walk->damage;
}

static void expect(struct walk *walk, bool holds, const char *damage)
{
	if (!holds && walking(walk))
		walk->damage = damage;
}

static bool holds_range(struct walk *walk, uint64_t offset, uint64_t size)
{
	if (walking(walk) && (offset > walk->size || size > walk->size - offset))
		walk->is_short = true;
	return walking(walk);
}

static void skip(struct walk *walk, uint64_t size)
{
	if (holds_range(walk, walk->at, size))
		walk->at += size;
}

static void take(struct walk *walk, void *bytes, size_t size)
{
	memset(bytes, 0, size);
	if (!holds_range(walk, walk->at, size))
		return;
	errno = EIO;
	if (pread(walk->fd, bytes, size, (off_t)walk->at) != (ssize_t)size)
		walk->error = errno;
	walk->at += size;
}

static uint64_t number(struct walk *walk, size_t size)
{
	bool big_endian = walk->contents->swapped == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
	unsigned char bytes[sizeof(uint64_t)];
	uint64_t value = 0;

	take(walk, bytes, size);
	for (size_t i = 0; i < size; i++)
		value = value << 8 | bytes[big_endian ? i : size - 1 - i];
	return value;
}

/* Up to a NUL, or `most` bytes. */
static char *text(struct walk *walk, uint64_t most)
{
	char bytes[TEXT_BYTES] = "";
	uint64_t start = walk->at;
	size_t length;

	if (holds_range(walk, start, 1)) {
		if (most > walk->size - start)
			most = walk->size - start;
		take(walk, bytes, most < sizeof(bytes) ? (size_t)most : sizeof(bytes) - 1);
	}
	length = strlen(bytes);
	walk->at = start + length + 1;
	return arena_text(walk->arena, bytes, length);
}

static char *string(struct walk *walk)
{
	return text(walk, TEXT_BYTES);
}

static unsigned page_size(struct walk *walk)
{
	uint64_t size = number(walk, 4);

	expect(walk, size >= SMALLEST_PAGE && size <= LARGEST_PAGE && !(size & (size - 1)),
	       "its page size is impossible");
	return (unsigned)size;
}

static uint64_t cpu_count(struct walk *walk)
{
	uint64_t count = number(walk, 4);

	expect(walk, count <= MOST_CPUS, "its number of CPUs is impossible");
	return count;
}

static uint64_t statistic(const char *statistics, const char *label)
{
	const char *line = strstr(statistics, label);

	return line ? strtoull(line + strlen(label), NULL, 10) : 0;
}

static uint64_t uncompressed_size(struct walk *walk, uint64_t offset)
{
	uint64_t resume = walk->at, total = 0;

	walk->at = offset;
	for (uint64_t chunks = number(walk, 4); chunks && walking(walk); chunks--) {
		uint64_t stored = number(walk, 4);

		expect(walk, stored, "a compressed chunk is empty");
		total += number(walk, 4);
		skip(walk, stored);
	}
	walk->at = resume;
	return total;
}

static void add_cpu(struct walk *walk, struct instance_data *instance, uint64_t cpu)
{
	struct cpu_data data = { .cpu = (unsigned)cpu };

	data.offset = number(walk, 8);
	data.bytes = number(walk, 8);
	expect(walk, cpu < MOST_CPUS, "a CPU's number is impossible");
	if (!data.bytes || !holds_range(walk, data.offset, data.bytes))
		return;
	if (instance->is_compressed)
		data.bytes = uncompressed_size(walk, data.offset);
	expect(walk,
	       !(data.bytes % instance->page_size) &&
		       (instance->is_compressed || !(data.offset % SMALLEST_PAGE)),
	       "a CPU's data is not in whole pages");
	LIST_PUSH(walk->arena, instance->cpus, data);
}

/* Checks the section at `offset`, goes to its contents, and tells if they are compressed. */
static bool enter_section(struct walk *walk, uint64_t offset, uint64_t id)
{
	bool is_compressed;
	uint64_t size;

	walk->at = offset;
	expect(walk, number(walk, 2) == id, "a section is not where it should be");
	is_compressed = number(walk, 2) & SECTION_COMPRESSED;
	skip(walk, 4);
	size = number(walk, 8);
	holds_range(walk, walk->at, size);
	return is_compressed;
}

static void skip_symbols(struct walk *walk)
{
	uint64_t size = number(walk, 4);

	walk->contents->symbols_start = walk->at;
	skip(walk, size);
	walk->contents->symbols_end = walk->at;
}

static void read_buffer_option(struct walk *walk)
{
	struct instance_data instance = { .page_size = walk->page_size };
	uint64_t offset = number(walk, 8), resume;

	instance.name = string(walk);
	if (walk->version == 6) {
		LIST_PUSH(walk->arena, walk->tables, offset);
	} else {
		const char *clock = string(walk);

		instance.page_size = page_size(walk);
		resume = walk->at;
		instance.is_compressed = enter_section(walk, offset, OPTION_BUFFER);
		walk->at = resume;
		for (uint64_t left = cpu_count(walk); left && walking(walk); left--)
			add_cpu(walk, &instance, number(walk, 4));
		if (instance.cpus.count && clock[0])
			walk->contents->clock = clock;
	}
	LIST_PUSH(walk->arena, walk->contents->instances, instance);
}

static void read_option(struct walk *walk, uint64_t id, uint64_t size)
{
	struct contents *contents = walk->contents;
	char *value;

	if (id == OPTION_BUFFER) {
		read_buffer_option(walk);
	} else if (id == OPTION_CPU_STATISTICS && size) {
		value = text(walk, size);
		contents->read += statistic(value, "\nread events:");
		contents->unread += statistic(value, "\nentries:");
		contents->overwritten += statistic(value, "\noverrun:");
		contents->refused += statistic(value, "\ncommit overrun:") +
				     statistic(value, "\ndropped events:");
	} else if (id == OPTION_UNAME && size) {
		value = strrchr(text(walk, size), ' ');
		contents->architecture = value ? value + 1 : "";
	} else if (id == OPTION_CLOCK && size && !contents->clock[0]) {
		value = strchr(text(walk, size), '[');
		if (value) {
			*strchrnul(value, ']') = '\0';
			contents->clock = value + 1;
		}
	} else if (id == OPTION_DATE && size) {
		contents->has_date = true;
	} else if (id == OPTION_TICKS_TO_NANOSECONDS) {
		contents->converts_clock = true;
	} else if (walk->version > 6 && id == OPTION_TEXT_BUFFER) {
		walk->is_text = walking(walk);
	} else if (walk->version > 6 && id >= OPTION_FIRST_SECTION && id <= OPTION_LAST_SECTION) {
		if (!enter_section(walk, number(walk, 8), id) && id == OPTION_SYMBOLS)
			skip_symbols(walk);
	}
}

/* Stops after the id of OPTION_DONE. */
static void read_options(struct walk *walk)
{
	uint64_t id;

	while ((id = number(walk, 2)) != OPTION_DONE) {
		uint64_t size = number(walk, 4), start = walk->at;

		if (holds_range(walk, start, size))
			read_option(walk, id, size);
		walk->at = start + size;
	}
}

static void skip_formats(struct walk *walk)
{
	for (uint64_t left = number(walk, 4); left && walking(walk); left--) {
		uint64_t size = number(walk, 8);

		expect(walk, size, "an event's format is empty");
		skip(walk, size);
	}
}

static void read_version_6(struct walk *walk)
{
	struct contents *contents = walk->contents;
	const char *label;
	uint64_t cpus;

	for (int header = 0; header < 2; header++) {
		expect(walk, starts_with(string(walk), "header_"), "a header is missing");
		skip(walk, number(walk, 8));
	}
	skip_formats(walk);
	for (uint64_t systems = number(walk, 4); systems && walking(walk); systems--) {
		expect(walk, string(walk)[0], "a system of events has no name");
		skip_formats(walk);
	}
	skip_symbols(walk);
	skip(walk, number(walk, 4)); /* printk formats */
	skip(walk, number(walk, 8)); /* task names */
	cpus = cpu_count(walk);

	LIST_PUSH(walk->arena, contents->instances,
		  (struct instance_data){ .name = "", .page_size = walk->page_size });
	LIST_PUSH(walk->arena, walk->tables, walk->at);
	if (starts_with(string(walk), "options")) {
		read_options(walk);
		walk->tables.items[0] = walk->at;
	}
	for (size_t i = 0; i < contents->instances.count && walking(walk); i++) {
		walk->at = walk->tables.items[i];
		holds_range(walk, walk->at, sizeof("flyrecord"));
		label = string(walk);
		walk->is_text = starts_with(label, "latency");
		expect(walk, !strcmp(label, "flyrecord"), "the list of its CPUs is missing");
		for (uint64_t cpu = 0; cpu < cpus && walking(walk); cpu++)
			add_cpu(walk, &contents->instances.items[i], cpu);
	}
}

static void read_version_7(struct walk *walk)
{
	uint64_t next;

	string(walk); /* the compression's name and version */
	string(walk);
	next = number(walk, 8);
	expect(walk, next, "it was never finished");
	for (unsigned sections = 0; next; sections++) {
		expect(walk, sections < MOST_SECTIONS, "its options go round in a circle");
		expect(walk, !enter_section(walk, next, OPTION_DONE), "its options are compressed");
		read_options(walk);
		expect(walk, number(walk, 4) == sizeof(next), "its options do not end");
		next = number(walk, 8);
	}
	expect(walk, walk->contents->instances.count, "it lists no trace data");
}

bool contents_damaged(const char *path, const char *how, struct diag *diag)
{
	return diag_system(diag, "the recording %s is damaged: %s", path, how);
}

static bool report(const struct walk *walk, const char *path, struct diag *diag)
{
	if (walk->error)
		return diag_system(diag, "cannot read %s: %s", path, strerror(walk->error));
	if (walk->is_short)
		return diag_system(diag,
				   "the recording %s is cut short, or damaged: it points past "
				   "its own end",
				   path);
	if (walk->is_text)
		return diag_system(diag, "%s holds a latency tracer's text, and no events", path);
	return !walk->damage || contents_damaged(path, walk->damage, diag);
}

bool contents_read(struct arena *arena, int fd, const char *path, struct contents *contents,
		   struct diag *diag)
{
	struct walk walk = { .arena = arena, .fd = fd, .contents = contents };
	struct stat status;

	*contents = (struct contents){ .architecture = "", .clock = "" };
	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return diag_system(diag, "cannot read %s: a recording must be a regular file",
				   path);
	walk.size = contents->size = (uint64_t)status.st_size;
	skip(&walk, strlen(TRACE_DAT_MAGIC));
	walk.version = (unsigned)strtoul(string(&walk), NULL, 10);
	if (walking(&walk) && walk.version != 6 && walk.version != 7)
		return diag_system(diag, "the recording %s has version %u; histql reads 6 and 7",
				   path, walk.version);
	contents->swapped = (number(&walk, 1) != 0) == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
	skip(&walk, 1);
	walk.page_size = page_size(&walk);
	if (walk.version == 6)
		read_version_6(&walk);
	else
		read_version_7(&walk);
	return report(&walk, path, diag);
}
