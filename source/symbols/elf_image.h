/* source/symbols/elf_image.h - what naming and unwinding need of one program or library. */
#ifndef SOURCE_SYMBOLS_ELF_IMAGE_H
#define SOURCE_SYMBOLS_ELF_IMAGE_H

#include "source/symbols/symbol_table.h"

enum {
	MOST_SEGMENTS = 8,
	LONGEST_BUILD_ID = 64,
};

struct segment {
	uint64_t offset, size, address;
};

/* A zeroed one is empty. Its addresses are those of the file, wherever that is loaded. */
struct elf_image {
	struct segment segments[MOST_SEGMENTS]; /* the executable ones */
	size_t segment_count;
	struct symbol_table symbols;
	struct Elf *elf;	 /* kept only for `cfi` */
	struct Dwarf_CFI_s *cfi; /* how to unwind its frames; or NULL */
	size_t bytes;		 /* of memory, roughly */
};

/* Where a program's separate debug file may be. */
struct debug_search {
	const char *path; /* the program's own */
	const int *roots; /* directories; -1 is passed over */
	size_t root_count;
};

/*
 * Reads all that it needs, so that `fd` can be closed. A damaged or outsize file gives an image
 * with less in it, and so does every file without libdw. False if memory runs out.
 */
bool elf_image_read(struct elf_image *image, int fd, const struct debug_search *search,
		    bool wants_cfi);
void elf_image_free(struct elf_image *image);

/* An older perf pads a shorter id with zeros. False without libdw. */
bool elf_has_build_id(int fd, struct text id);

/* The address of the code at `offset` in the file. */
static inline bool elf_image_address(const struct elf_image *image, uint64_t offset,
				     uint64_t *address)
{
	for (size_t i = 0; i < image->segment_count; i++) {
		const struct segment *segment = &image->segments[i];

		if (offset - segment->offset < segment->size) {
			*address = segment->address + (offset - segment->offset);
			return true;
		}
	}
	return false;
}

#endif
