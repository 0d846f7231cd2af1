#include "source/files/trace_dat/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <zstd.h>

#include "base/descriptor.h"
#include "source/ring_page.h"

enum {
	PAGES_IN_ONE = 8, /* of the kernel's: there is room for its largest record, and a tail */
	LEVEL = 1,	  /* the fastest, as the rings wait meanwhile */
	LONGEST_SHORT_RECORD = 4 * (ITEM_PADDING - 1),
	MOST_ITEM_HEADS = 16, /* bytes before a record: a time extension, and a long header */
	SECTION_HEAD_BYTES = 16,
};

struct spooled_chunk {
	uint64_t offset;
	uint32_t size;
};

struct written_cpu {
	struct buffer page; /* that is being filled; it becomes one chunk */
	uint64_t time;	    /* of its last record */
	struct buffer chunks;
	uint64_t offset, size; /* in the result, less the number of chunks */
};

struct dat_writer {
	const char *path;
	struct diag *diag;
	unsigned long_size, page_size, cpu_count;
	int spool;
	uint64_t spooled;
	ZSTD_CCtx *zstd;
	struct buffer packed;
	struct written_cpu cpus[];
};

static bool succeeded(const struct dat_writer *writer, int error)
{
	return !error ||
	       diag_system(writer->diag, "cannot write %s: %s", writer->path, strerror(error));
}

static int write_buffer(int fd, const struct buffer *buffer)
{
	return buffer->failed ? ENOMEM : file_write_all(fd, buffer->bytes, buffer->length);
}

static void put_number(char *at, uint64_t value, size_t size)
{
	size_t skipped = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? sizeof(value) - size : 0;

	memcpy(at, (const char *)&value + skipped, size);
}

static void add_number(struct buffer *out, uint64_t value, size_t size)
{
	char bytes[sizeof(value)];

	put_number(bytes, value, size);
	buffer_add(out, bytes, size);
}

static void add_string(struct buffer *out, const char *string)
{
	buffer_add(out, string, strlen(string) + 1);
}

static void add_sized(struct buffer *out, struct text text, size_t size_bytes)
{
	add_number(out, text.length, size_bytes);
	buffer_add(out, text.bytes, text.length);
}

static void add_zeros(struct buffer *out, size_t count)
{
	if (!buffer_reserve(out, count))
		return;
	memset(out->bytes + out->length, 0, count);
	out->length += count;
}

/* Replaces `packed` with a compressed block, and empties `plain`. */
static void pack(struct dat_writer *writer, struct buffer *plain)
{
	struct buffer *packed = &writer->packed;
	size_t most = ZSTD_compressBound(plain->length), size;

	packed->length = 0;
	packed->failed |= plain->failed;
	if (!buffer_reserve(packed, 8 + most))
		return;
	size = ZSTD_compressCCtx(writer->zstd, packed->bytes + 8, most, plain->bytes, plain->length,
				 LEVEL);
	packed->failed = ZSTD_isError(size);
	put_number(packed->bytes, size, 4);
	put_number(packed->bytes + 4, plain->length, 4);
	packed->length = packed->failed ? 0 : 8 + size;
	plain->length = 0;
}

static int open_spool(struct dat_writer *writer)
{
	struct buffer *name = &writer->packed;

	if (access(writer->path, W_OK) && errno != ENOENT)
		return errno;
	buffer_printf(name, "%s.XXXXXX", writer->path);
	if (name->failed)
		return ENOMEM;
	writer->spool = mkostemp(name->bytes, O_CLOEXEC);
	return writer->spool < 0 || unlink(name->bytes) ? errno : 0;
}

struct dat_writer *dat_writer_open(const char *path, unsigned cpus, unsigned long_size,
				   struct diag *diag)
{
	struct dat_writer *writer = calloc(1, sizeof(*writer) + cpus * sizeof(*writer->cpus));

	if (!writer) {
		diag_no_memory(diag);
		return NULL;
	}
	*writer = (struct dat_writer){ .path = path,
				       .diag = diag,
				       .long_size = long_size,
				       .page_size = PAGES_IN_ONE * (unsigned)sysconf(_SC_PAGESIZE),
				       .cpu_count = cpus,
				       .spool = -1,
				       .zstd = ZSTD_createCCtx() };
	if (succeeded(writer, writer->zstd ? open_spool(writer) : ENOMEM))
		return writer;
	dat_writer_free(writer);
	return NULL;
}

void dat_writer_free(struct dat_writer *writer)
{
	if (!writer)
		return;
	for (unsigned cpu = 0; cpu < writer->cpu_count; cpu++) {
		buffer_free(&writer->cpus[cpu].page);
		buffer_free(&writer->cpus[cpu].chunks);
	}
	buffer_free(&writer->packed);
	ZSTD_freeCCtx(writer->zstd);
	file_close(&writer->spool);
	free(writer);
}

static size_t page_head_bytes(const struct dat_writer *writer)
{
	return sizeof(uint64_t) + writer->long_size;
}

static int spool_page(struct dat_writer *writer, struct written_cpu *cpu)
{
	struct spooled_chunk chunk = { .offset = writer->spooled };

	if (!cpu->page.length)
		return 0;
	put_number(cpu->page.bytes + sizeof(uint64_t), cpu->page.length - page_head_bytes(writer),
		   writer->long_size);
	add_zeros(&cpu->page, writer->page_size - cpu->page.length);
	pack(writer, &cpu->page);
	chunk.size = (uint32_t)writer->packed.length;
	buffer_add(&cpu->chunks, &chunk, sizeof(chunk));
	cpu->size += chunk.size;
	writer->spooled += chunk.size;
	return cpu->chunks.failed ? ENOMEM : write_buffer(writer->spool, &writer->packed);
}

static void add_item(struct buffer *page, unsigned kind, uint64_t delta)
{
	delta &= (1U << ITEM_DELTA_BITS) - 1;
	add_number(page,
		   __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
			   ? (uint64_t)kind << ITEM_DELTA_BITS | delta
			   : delta << 5 | kind,
		   4);
}

bool dat_writer_add(struct dat_writer *writer, unsigned number, uint64_t time,
		    const struct record *record, struct text tail)
{
	struct written_cpu *cpu = &writer->cpus[number];
	struct buffer *page = &cpu->page;
	size_t size = record->size + tail.length, padded = (size + 3) & ~(size_t)3;
	uint64_t delta = time - cpu->time;

	if (page_head_bytes(writer) + MOST_ITEM_HEADS + padded > writer->page_size)
		return diag_system(writer->diag, "cannot write %s: an event has %zu bytes",
				   writer->path, size);
	/* Only a new page can go back in time. */
	if ((page->length + MOST_ITEM_HEADS + padded > writer->page_size || delta >> STAMP_BITS) &&
	    !succeeded(writer, spool_page(writer, cpu)))
		return false;
	if (!page->length) {
		add_number(page, time, sizeof(time));
		add_zeros(page, writer->long_size);
		delta = 0;
	} else if (delta >> ITEM_DELTA_BITS) {
		add_item(page, ITEM_TIME_EXTEND, delta);
		add_number(page, delta >> ITEM_DELTA_BITS, 4);
		delta = 0;
	}
	cpu->time = time;
	add_item(page, padded > LONGEST_SHORT_RECORD ? ITEM_LONG_RECORD : (unsigned)padded / 4,
		 delta);
	if (padded > LONGEST_SHORT_RECORD)
		add_number(page, padded + 4, 4);
	buffer_add(page, record->bytes, record->size);
	buffer_add(page, tail.bytes, tail.length);
	add_zeros(page, padded - size);
	return !page->failed || diag_no_memory(writer->diag);
}

static void add_page_layout(const struct dat_writer *writer, const struct dat_headers *headers,
			    struct buffer *out)
{
	size_t head = page_head_bytes(writer);
	struct buffer text = { 0 };

	buffer_printf(&text,
		      "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
		      "\tfield: local_t commit;\toffset:8;\tsize:%u;\tsigned:1;\n"
		      "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
		      "\tfield: char data;\toffset:%zu;\tsize:%zu;\tsigned:0;\n",
		      writer->long_size, head, writer->page_size - head);
	add_string(out, "header_page");
	add_sized(out, buffer_contents(&text), 8);
	add_string(out, "header_event");
	add_sized(out, headers->header_event, 8);
	out->failed |= text.failed;
	buffer_free(&text);
}

static void add_system(const struct dat_headers *headers, const char *system, struct buffer *out)
{
	size_t count = 0;

	for (size_t i = 0; i < headers->format_count; i++)
		count += !strcmp(headers->formats[i].system, system);
	add_number(out, count, 4);
	for (size_t i = 0; i < headers->format_count; i++)
		if (!strcmp(headers->formats[i].system, system))
			add_sized(out, text_of(headers->formats[i].text), 8);
}

static bool begins_system(const struct dat_headers *headers, size_t index)
{
	const struct format_text *format = &headers->formats[index];

	return strcmp(format->system, "ftrace") != 0 &&
	       (!index || strcmp(format->system, format[-1].system) != 0);
}

static void add_systems(const struct dat_headers *headers, struct buffer *out)
{
	size_t count = 0;

	for (size_t i = 0; i < headers->format_count; i++)
		count += begins_system(headers, i);
	add_number(out, count, 4);
	for (size_t i = 0; i < headers->format_count; i++) {
		if (!begins_system(headers, i))
			continue;
		add_string(out, headers->formats[i].system);
		add_system(headers, headers->formats[i].system, out);
	}
}

static void add_part(const struct dat_writer *writer, const struct dat_headers *headers,
		     enum tracing_part part, struct buffer *out)
{
	switch (part) {
	case TRACING_PAGE_LAYOUT:
		add_page_layout(writer, headers, out);
		break;
	case TRACING_FTRACE_FORMATS:
		add_system(headers, "ftrace", out);
		break;
	case TRACING_EVENT_FORMATS:
		add_systems(headers, out);
		break;
	case TRACING_SYMBOLS:
		add_sized(out, headers->symbols, 4);
		break;
	case TRACING_STRINGS:
		add_sized(out, headers->strings, 4);
		break;
	case TRACING_TASK_NAMES:
		add_sized(out, headers->task_names, 8);
		break;
	case TRACING_PARTS:
		break;
	}
}

/* Every section has the one description that the file's strings hold. */
static void add_section_head(struct buffer *out, unsigned id, unsigned flags, uint64_t size)
{
	add_number(out, id, 2);
	add_number(out, flags, 2);
	add_number(out, 0, 4);
	add_number(out, size, 8);
}

/* Empties `contents`. */
static void add_section(struct dat_writer *writer, unsigned id, struct buffer *contents,
			struct buffer *out)
{
	pack(writer, contents);
	add_section_head(out, id, DAT_SECTION_COMPRESSED, writer->packed.length);
	buffer_add(out, writer->packed.bytes, writer->packed.length);
	out->failed |= writer->packed.failed;
}

static void add_number_option(struct buffer *options, unsigned id, uint64_t value, size_t size)
{
	add_number(options, id, 2);
	add_number(options, size, 4);
	add_number(options, value, size);
}

/* Places each CPU on a page boundary after the section's head at `start`. Returns the end. */
static uint64_t place_cpus(struct dat_writer *writer, uint64_t start)
{
	uint64_t end = start + SECTION_HEAD_BYTES;

	for (struct written_cpu *cpu = writer->cpus; cpu < writer->cpus + writer->cpu_count;
	     cpu++) {
		if (!cpu->size)
			continue;
		cpu->offset = (end + writer->page_size - 1) & ~(uint64_t)(writer->page_size - 1);
		end = cpu->offset + 4 + cpu->size;
	}
	return end;
}

static void add_buffer_option(const struct dat_writer *writer, const char *clock, uint64_t start,
			      struct buffer *out)
{
	unsigned count = 0;

	for (unsigned cpu = 0; cpu < writer->cpu_count; cpu++)
		count += writer->cpus[cpu].size != 0;
	add_number(out, start, 8);
	add_string(out, ""); /* the top instance */
	add_string(out, clock);
	add_number(out, writer->page_size, 4);
	add_number(out, count, 4);
	for (unsigned cpu = 0; cpu < writer->cpu_count; cpu++) {
		if (!writer->cpus[cpu].size)
			continue;
		add_number(out, cpu, 4);
		add_number(out, writer->cpus[cpu].offset, 8);
		add_number(out, writer->cpus[cpu].size, 8);
	}
}

/* Makes what comes before the CPUs' pages, and what comes after them. */
static void lay_out(struct dat_writer *writer, const struct dat_headers *headers,
		    struct buffer *front, struct buffer *back)
{
	struct buffer contents = { 0 }, options = { 0 };
	size_t options_pointer;
	uint64_t end;

	add_string(front, TRACING_DATA_MAGIC "7");
	add_number(front, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__, 1);
	add_number(front, writer->long_size, 1);
	add_number(front, writer->page_size, 4);
	add_string(front, "zstd");
	add_string(front, ZSTD_versionString());
	options_pointer = front->length;
	add_zeros(front, sizeof(end));
	for (enum tracing_part part = 0; part < TRACING_PARTS; part++) {
		add_number_option(&options, DAT_FIRST_PART + part, front->length, 8);
		add_part(writer, headers, part, &contents);
		add_section(writer, DAT_FIRST_PART + part, &contents, front);
	}
	for (size_t i = 0; i < headers->option_count; i++) {
		const char *text = headers->options[i].text;

		if (!text)
			continue;
		add_number(&options, headers->options[i].id, 2);
		add_sized(&options, (struct text){ text, strlen(text) + 1 }, 4);
	}
	add_number_option(&options, DAT_CPU_COUNT, writer->cpu_count, 4);
	end = place_cpus(writer, front->length);
	add_buffer_option(writer, headers->clock, front->length, &contents);
	add_number(&options, DAT_BUFFER, 2);
	add_sized(&options, buffer_contents(&contents), 4);
	add_number_option(&options, DAT_DONE, 0, 8);
	add_section_head(front, DAT_BUFFER, DAT_SECTION_COMPRESSED,
			 end - front->length - SECTION_HEAD_BYTES);
	if (!front->failed)
		put_number(front->bytes + options_pointer, end, sizeof(end));

	add_section_head(back, DAT_DONE, 0, options.length);
	buffer_add(back, options.bytes, options.length);
	back->failed |= options.failed;
	contents.length = 0;
	add_string(&contents, "section");
	add_section(writer, DAT_STRINGS, &contents, back);
	buffer_free(&contents);
	buffer_free(&options);
}

/* `at` is how much of the file has been written. */
static int copy_cpu(struct dat_writer *writer, const struct written_cpu *cpu, uint64_t at, int fd)
{
	const struct spooled_chunk *chunks = (const void *)cpu->chunks.bytes;
	size_t count = cpu->chunks.length / sizeof(*chunks);
	struct buffer *bytes = &writer->packed;
	int error;

	bytes->length = 0;
	add_zeros(bytes, (size_t)(cpu->offset - at));
	add_number(bytes, count, 4);
	error = write_buffer(fd, bytes);
	/* The buffer has held each of them before. */
	for (size_t i = 0; !error && i < count; i++) {
		bytes->length = chunks[i].size;
		errno = EIO;
		if (pread(writer->spool, bytes->bytes, bytes->length, (off_t)chunks[i].offset) !=
		    (ssize_t)bytes->length)
			return errno;
		error = write_buffer(fd, bytes);
	}
	return error;
}

static int write_file(struct dat_writer *writer, const struct buffer *front,
		      const struct buffer *back)
{
	/* It holds kernel addresses, and other users' doings. */
	int fd = open(writer->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), error;
	uint64_t at = front->length;

	if (fd < 0)
		return errno;
	error = write_buffer(fd, front);
	for (struct written_cpu *cpu = writer->cpus; cpu < writer->cpus + writer->cpu_count;
	     cpu++) {
		if (error || !cpu->size)
			continue;
		error = copy_cpu(writer, cpu, at, fd);
		at = cpu->offset + 4 + cpu->size;
	}
	if (!error)
		error = write_buffer(fd, back);
	return close(fd) && !error ? errno : error;
}

bool dat_writer_finish(struct dat_writer *writer, const struct dat_headers *headers)
{
	struct buffer front = { 0 }, back = { 0 };
	int error = 0;

	for (unsigned cpu = 0; !error && cpu < writer->cpu_count; cpu++)
		error = spool_page(writer, &writer->cpus[cpu]);
	if (!error) {
		lay_out(writer, headers, &front, &back);
		error = front.failed || back.failed ? ENOMEM : write_file(writer, &front, &back);
	}
	buffer_free(&front);
	buffer_free(&back);
	return succeeded(writer, error);
}
