#include "source/symbols/real_inode.h"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	RING_PAGES = 1 + 2 /* its head, and room for the longest path */
};

struct mapping_record {
	struct perf_event_header header;
	uint32_t process, thread;
	uint64_t start, length, offset;
	struct real_inode inode;
};

static bool map_and_ask(int fd, const struct perf_event_mmap_page *ring, struct real_inode *inode)
{
	const struct mapping_record *record =
		(const void *)((const char *)ring + ring->data_offset);
	void *file = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);

	if (file == MAP_FAILED)
		return false;
	(void)munmap(file, 1);
	*inode = record->inode;
	return record->header.type == PERF_RECORD_MMAP2 && record->start == (uintptr_t)file;
}

bool real_inode_of(int fd, struct real_inode *inode)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.disabled = 1,
					.exclude_kernel = 1,
					.mmap_data = 1,
					.mmap2 = 1 };
	size_t size = RING_PAGES * (size_t)sysconf(_SC_PAGESIZE);
	int event = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	bool found = false;
	void *ring;

	if (event < 0)
		return false;
	ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
	if (ring != MAP_FAILED) {
		found = !ioctl(event, PERF_EVENT_IOC_ENABLE, 0) && map_and_ask(fd, ring, inode);
		(void)munmap(ring, size);
	}
	(void)close(event);
	return found;
}
