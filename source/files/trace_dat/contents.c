/* source/files/trace_dat/contents.c - follows trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5). */
#include "source/files/trace_dat/contents.h"

#include <stdlib.h>

#include "source/file.h"

enum {
	SMALLEST_PAGE = 512,
	LARGEST_PAGE = 16 << 20,
	MOST_CPUS = 16384,
	MOST_INSTANCES = 1024,
	MOST_OPTION_SECTIONS = 4096,
};

struct instance {
	const char *name;
	uint64_t table; /* version 6: where its CPUs are listed */
	bool has_data;
};

struct reading {
	struct tracing_data *data;
	struct contents *contents;
	struct walk file;
	unsigned version;
	LIST(struct instance) instances;
	uint64_t parts[TRACING_PARTS]; /* version 7: their sections, or 0 */
	uint64_t claimed;	       /* bytes of options and pages, which cannot overlap */
	bool lists_clocks;	       /* version 6: after the first list of CPUs */
	char text[WALK_STRING_BYTES];
};

static void claim(struct reading *r, const struct walk *part)
{
	r->claimed += part->end - part->at;
	walk_expect(part, r->claimed <= r->file.end, "its parts overlap");
}

static bool refuse_text(const struct walk *walk)
{
	return diag_system(walk->input->diag, "%s holds a latency tracer's text, and no events",
			   walk->input->path);
}

static unsigned page_size(const struct walk *walk, uint64_t size)
{
	walk_expect(walk, size >= SMALLEST_PAGE && size <= LARGEST_PAGE && !(size & (size - 1)),
		    "its page size is impossible");
	return (unsigned)size;
}

static uint64_t cpu_count(struct walk *walk)
{
	uint64_t count = walk_number(walk, 4);

	walk_expect(walk, count <= MOST_CPUS, "its number of CPUs is impossible");
	return count;
}

static unsigned add_instance(struct reading *r, const struct walk *walk, const char *name,
			     uint64_t table)
{
	struct arena *arena = &r->data->arena;

	walk_expect(walk, r->instances.count < MOST_INSTANCES, "it lists too many instances");
	LIST_PUSH(arena, r->instances,
		  (struct instance){ .name = arena_printf(arena, "%s", name), .table = table });
	return (unsigned)r->instances.count - 1;
}

/* `cpu` lacks only its place, which comes next in `table`. */
static void add_cpu(struct reading *r, struct walk *table, struct cpu_data cpu)
{
	struct instance *own = &r->instances.items[cpu.instance];
	struct walk pages;

	cpu.offset = walk_number(table, 8);
	cpu.size = walk_number(table, 8);
	if (!walk_expect(table, cpu.cpu < MOST_CPUS, "a CPU's number is impossible") || !cpu.size)
		return;
	pages = walk_from(&r->file, cpu.offset);
	pages = walk_part(&pages, cpu.size);
	claim(r, &pages);
	if (!walk_expect(table,
			 cpu.is_compressed ||
				 !(cpu.size % cpu.page_size || cpu.offset % SMALLEST_PAGE),
			 "a CPU's data is not in whole pages"))
		return;
	for (size_t i = 0; !own->has_data && i < r->instances.count; i++)
		walk_expect(table,
			    !r->instances.items[i].has_data ||
				    strcmp(r->instances.items[i].name, own->name) != 0,
			    "it lists an instance twice");
	own->has_data = true;
	walk_expect(table, r->contents->cpus.count < MOST_CPUS, "it lists too many CPUs");
	LIST_PUSH(&r->data->arena, r->contents->cpus, cpu);
}

/* The contents of the section at `offset`, as they are stored. */
static struct walk enter_section(struct reading *r, uint64_t offset, unsigned id,
				 bool *is_compressed)
{
	struct walk walk = walk_from(&r->file, offset);

	if (walk_number(&walk, 2) != id)
		walk_damaged(walk.input, offset, "a section is not where it should be");
	*is_compressed = walk_number(&walk, 2) & DAT_SECTION_COMPRESSED;
	walk_part(&walk, 4); /* its description */
	return walk_part(&walk, walk_number(&walk, 8));
}

static void read_buffer_option(struct reading *r, struct walk *option)
{
	uint64_t offset = walk_number(option, 8);
	struct cpu_data cpu = { .instance = add_instance(r, option, walk_string(option, r->text),
							 offset) };

	if (r->version == 6)
		return;
	walk_string(option, r->text);
	cpu.page_size = page_size(option, walk_number(option, 4));
	enter_section(r, offset, DAT_BUFFER, &cpu.is_compressed);
	for (uint64_t left = cpu_count(option); left && walking(option); left--) {
		cpu.cpu = (unsigned)walk_number(option, 4);
		add_cpu(r, option, cpu);
	}
	if (r->instances.items[cpu.instance].has_data && r->text[0])
		r->contents->clock = arena_printf(&r->data->arena, "%s", r->text);
}

/* The one in brackets, as in tracefs's trace_clock. */
static void choose_clock(struct reading *r, const char *clocks)
{
	const char *chosen = strchr(clocks, '[');

	if (chosen && !r->contents->clock[0])
		r->contents->clock =
			arena_text(&r->data->arena, chosen + 1, strcspn(chosen + 1, "]"));
}

static uint64_t number_after(const char *text, const char *label)
{
	uint64_t number;

	return text_number_after(text_of(text), label, &number) ? number : 0;
}

static void read_text_option(struct reading *r, uint64_t id, const char *text)
{
	struct contents *contents = r->contents;

	if (id == DAT_CPU_STATISTICS) {
		contents->read += number_after(text, "\nread events:");
		contents->unread += number_after(text, "\nentries:");
		contents->overwritten += number_after(text, "\noverrun:");
		contents->refused += number_after(text, "\ncommit overrun:") +
				     number_after(text, "\ndropped events:");
	} else if (id == DAT_UNAME && strchr(text, ' ') && !contents->architecture[0]) {
		text = r->data->recording.catalog.uname = arena_printf(&r->data->arena, "%s", text);
		contents->architecture = strrchr(text, ' ') + 1;
	} else if (id == DAT_CLOCK) {
		choose_clock(r, text);
	} else if (id == DAT_DATE) {
		contents->times.offset += 1000 * strtoull(text, NULL, 0);
		r->data->recording.catalog.has_wall_clock = true;
	} else if (id == DAT_TIME_OFFSET) {
		contents->times.offset += strtoull(text, NULL, 0);
	}
}

static void read_recorder(struct reading *r, struct walk *option)
{
	const struct walk start = *option;
	struct tracing_data *data = r->data;

	r->contents->own_run_at = option->memory ? option->origin : option->at;
	walk_bytes(option, option->end - option->at, &data->scratch);
	walk_expect(
		&start,
		own_run_read(&r->contents->own_run, buffer_contents(&data->scratch), &data->arena),
		"its run cannot be understood, or a later histql made it");
}

static void read_option(struct reading *r, uint64_t id, struct walk *option)
{
	r->lists_clocks |= id == DAT_CLOCK;
	if (id == DAT_BUFFER)
		read_buffer_option(r, option);
	else if (id == DAT_VERSION)
		read_recorder(r, option);
	else if (id == DAT_TICKS_TO_NANOSECONDS)
		time_rules_read_scale(&r->contents->times, option);
	else if (id == DAT_TIME_SHIFT)
		time_rules_read_shifts(&r->contents->times, option, &r->data->arena);
	else if (r->version > 6 && id == DAT_TEXT_BUFFER)
		refuse_text(option);
	else if (id >= DAT_FIRST_PART && id < DAT_FIRST_PART + TRACING_PARTS && r->version > 6)
		r->parts[id - DAT_FIRST_PART] = walk_number(option, 8);
	else if (option->at < option->end)
		read_text_option(r, id, walk_string(option, r->text));
}

/* Stops after the id of DAT_DONE. */
static void read_options(struct reading *r, struct walk *walk)
{
	uint64_t id;

	while ((id = walk_number(walk, 2)) != DAT_DONE) {
		struct walk option = walk_part(walk, walk_number(walk, 4));

		read_option(r, id, &option);
	}
}

static void read_cpu_list(struct reading *r, unsigned instance, uint64_t cpus)
{
	struct walk table = walk_from(&r->file, r->instances.items[instance].table), label = table;
	struct cpu_data cpu = { .instance = instance, .page_size = r->data->page_size };

	walk_part(&table, sizeof("flyrecord"));
	if (starts_with(walk_string(&label, r->text), "latency"))
		refuse_text(&table);
	walk_expect(&table, !strcmp(r->text, "flyrecord"), "the list of its CPUs is missing");
	for (; cpu.cpu < cpus && walking(&table); cpu.cpu++)
		add_cpu(r, &table, cpu);
	/* A file that announces the clocks may lack them. */
	if (!instance && r->lists_clocks && table.end - table.at > 8) {
		walk_part(&table, 8);
		choose_clock(r, walk_string(&table, r->text));
	}
}

static void read_version_6(struct reading *r, struct walk *walk)
{
	uint64_t cpus = cpu_count(walk);

	add_instance(r, walk, "", walk->at);
	if (starts_with(walk_string(walk, r->text), "options")) {
		read_options(r, walk);
		r->instances.items[0].table = walk->at;
	}
	for (unsigned i = 0; i < r->instances.count && walking(walk); i++)
		read_cpu_list(r, i, cpus);
}

static void read_compression(struct reading *r, struct walk *walk)
{
	const char *name = walk_string(walk, r->text);

	if (!strcmp(name, "zstd"))
		walk->input->compression = COMPRESSION_ZSTD;
	else if (!strcmp(name, "zlib"))
		walk->input->compression = COMPRESSION_ZLIB;
	else
		walk_expect(walk, !strcmp(name, "none"),
			    "its compression is neither zstd nor zlib");
	walk_string(walk, r->text); /* its version */
}

static void read_version_7(struct reading *r, struct walk *walk)
{
	uint64_t next;

	read_compression(r, walk);
	next = walk_number(walk, 8);
	walk_expect(walk, next, "it was never finished");
	for (unsigned sections = 0; next; sections++) {
		bool is_compressed;
		struct walk options = enter_section(r, next, DAT_DONE, &is_compressed);

		walk_expect(&options, sections < MOST_OPTION_SECTIONS,
			    "its options go round in a circle");
		walk_expect(&options, !is_compressed, "its options are compressed");
		claim(r, &options);
		read_options(r, &options);
		walk_expect(&options, walk_number(&options, 4) == sizeof(next),
			    "its options do not end");
		next = walk_number(&options, 8);
	}
	walk_expect(walk, r->instances.count, "it lists no trace data");
}

static bool read_layout(struct reading *r, struct walk *walk)
{
	if (setjmp(r->data->exhausted))
		return diag_no_memory(walk->input->diag);
	if (r->version == 6)
		read_version_6(r, walk);
	else
		read_version_7(r, walk);
	return walking(walk);
}

static bool read_sections(struct reading *r)
{
	for (enum tracing_part part = 0; part < TRACING_PARTS; part++) {
		bool is_compressed;
		struct walk section;

		if (!r->parts[part])
			continue;
		section = enter_section(r, r->parts[part], DAT_FIRST_PART + part, &is_compressed);
		if (!tracing_data_read_part(r->data, part, &section, is_compressed))
			return false;
	}
	return true;
}

bool contents_read(struct tracing_data *data, struct walk file, struct contents *contents)
{
	struct reading r = { .data = data, .contents = contents, .file = file };

	*contents = (struct contents){ .file = file, .architecture = "", .clock = "" };
	if (!tracing_data_read_start(data, &file, r.text))
		return false;
	r.version = (unsigned)strtoul(r.text, NULL, 10);
	if (r.version != 6 && r.version != 7)
		return diag_system(data->input.diag,
				   "the recording %s has version %u; histql reads 6 and 7",
				   data->input.path, r.version);
	page_size(&file, data->page_size);
	for (enum tracing_part part = 0; r.version == 6 && part < TRACING_PARTS; part++)
		(void)tracing_data_read_part(data, part, &file, false);
	return read_layout(&r, &file) && read_sections(&r) &&
	       tracing_data_finish(data, contents->architecture);
}
