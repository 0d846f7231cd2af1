/* source/symbols/libdw_absent.c - without libdw, a frame shows its file and offset. */
#include "source/symbols/elf_image.h"
#include "source/symbols/unwind.h"

bool elf_image_read(struct elf_image *image, int fd, const struct debug_search *search,
		    bool wants_cfi)
{
	(void)image;
	(void)fd;
	(void)search;
	(void)wants_cfi;
	return true;
}

void elf_image_free(struct elf_image *image)
{
	(void)image;
}

bool elf_has_build_id(int fd, struct text id)
{
	(void)fd;
	(void)id;
	return false;
}

uint64_t unwind_register_mask(void)
{
	return 0;
}

bool unwind(struct processes *processes, struct process *process, const struct user_state *state,
	    struct call_chain *chain)
{
	(void)processes;
	(void)process;
	(void)state;
	(void)chain;
	return true;
}
