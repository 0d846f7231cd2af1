#include "source/symbols/frames.h"

#include <string.h>

struct place {
	const struct mapping *mapping; /* or NULL */
	const char *function;	       /* or NULL */
	uint64_t offset, size;	       /* in the function, and of it */
};

/* printf would take most of the time that a frame needs. */
static void add_hex(struct buffer *out, const char *prefix, uint64_t number)
{
	char digits[16];
	size_t at = sizeof(digits);

	do
		digits[--at] = "0123456789abcdef"[number & 15];
	while (number >>= 4);
	buffer_puts(out, prefix);
	buffer_add(out, digits + at, sizeof(digits) - at);
}

static bool name_place(struct symbol_table *table, uint64_t address, struct place *place)
{
	struct user_symbol *symbol = symbol_table_find(table, address);

	if (!symbol)
		return true;
	place->function = symbol_table_name(table, symbol);
	place->offset = address - symbol->address;
	place->size = symbol->size;
	return place->function;
}

/* Events are named a while after they happen, so one reading of the map serves many. */
static bool update_perf_map(struct processes *processes, struct process *process)
{
	uint32_t id = process->tasks.items[0];
	struct search_tasks tasks = process->tasks;

	if (process->perf_map_read_at > processes->now)
		return true;
	process->perf_map_read_at = wall_clock_now();
	if (!process->owner.own_pid)
		process->owner = map_owner_of(id, &processes->scratch);
	/* In another namespace's /tmp, the same number is another process's. */
	if (process->owner.own_pid && process->owner.own_pid != id)
		tasks.count = 1;
	return !processes->scratch.failed &&
	       perf_map_update(&process->perf_map,
			       process->owner.own_pid ? process->owner
						      : (struct map_owner){ id, 0 },
			       process->born_at, &tasks);
}

static bool find_place(struct processes *processes, struct process *process, uint64_t address,
		       struct place *place)
{
	const struct mapping *mapping = process_mapping(process, address);
	struct elf_image *image;
	uint64_t linked;

	*place = (struct place){ .mapping = mapping };
	if (!mapping)
		return true;
	if (!mapped_file_image(&processes->images, mapping->file, &process->tasks, &image))
		return false;
	if (image && elf_image_address(image, address - mapping->start + mapping->offset, &linked))
		return name_place(&image->symbols, linked, place);
	if (processes->is_recorded)
		return true;
	/* Some compilers keep their code in a file of shared memory. */
	return update_perf_map(processes, process) &&
	       name_place(&process->perf_map.symbols, address, place);
}

static void add_unnamed(const struct mapping *mapping, uint64_t address, struct buffer *out)
{
	if (!mapping || mapped_file_is_anonymous(mapping->file)) {
		add_hex(out, "0x", address);
		return;
	}
	buffer_puts(out, mapping->file->name);
	add_hex(out, "+0x", address - mapping->start + mapping->offset);
}

void frames_add_name(struct processes *processes, struct process *process, uint64_t address,
		     bool is_return_address, struct buffer *out)
{
	struct place place;

	out->failed |= !find_place(processes, process, address - is_return_address, &place);
	if (place.function)
		buffer_puts(out, place.function);
	else
		add_unnamed(place.mapping, address, out);
}

static void add_named(const struct place *place, bool is_return_address, struct buffer *out)
{
	const struct mapped_file *file = place->mapping->file;

	buffer_puts(out, place->function);
	add_hex(out, "+0x", place->offset + is_return_address);
	add_hex(out, "/0x", place->size);
	buffer_puts(out, " (");
	buffer_puts(out, mapped_file_is_anonymous(file) ? "jit" : file->name);
	buffer_putc(out, ')');
}

void frames_add_stack(struct processes *processes, struct process *process,
		      const struct call_chain *chain, struct buffer *out)
{
	size_t count = 0;
	struct place place;

	for (; count < chain->count; count++) {
		uint64_t address = chain->addresses[count];

		out->failed |= !find_place(processes, process, address - (count > 0), &place);
		/* Code without frame pointers led the walk into data. */
		if (count && !place.mapping)
			break;
		if (count)
			buffer_putc(out, '\n');
		if (place.function)
			add_named(&place, count > 0, out);
		else
			add_unnamed(place.mapping, address, out);
	}
	if (chain->is_cut || count < chain->count)
		buffer_puts(out, count ? "\n..." : "...");
}
