/*
 * Requests of /dev/vda that bypass the page cache.
 *
 *   diskwork         10 synchronous writes, as dd oflag=direct,sync makes them; 3 reads; a discard
 *   diskwork twins   4 reads that are issued together, 2 of them of one sector
 */
#include <err.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <linux/fs.h>
#include <stdalign.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	BLOCK = 4096,
	TOGETHER = 4,
};

static alignas(BLOCK) char block[BLOCK];

static void one_by_one(int disk)
{
	const uint64_t range[] = { 1 << 20, 1 << 16 };

	for (int i = 0; i < 10; i++)
		if (write(disk, block, BLOCK) != BLOCK)
			err(1, "write");
	for (int i = 0; i < 3; i++)
		if (pread(disk, block, BLOCK, 0) != BLOCK)
			err(1, "read");
	if (ioctl(disk, BLKDISCARD, range))
		err(1, "discard");
}

static void together(int disk)
{
	struct iocb reads[TOGETHER], *pointers[TOGETHER];
	aio_context_t context = 0;

	for (int i = 0; i < TOGETHER; i++) {
		reads[i] = (struct iocb){ .aio_lio_opcode = IOCB_CMD_PREAD,
					  .aio_fildes = disk,
					  .aio_buf = (uintptr_t)block,
					  .aio_nbytes = BLOCK,
					  .aio_offset = (int64_t)(i % (TOGETHER - 1)) << 20 };
		pointers[i] = &reads[i];
	}
	/* The last call waits for the reads. */
	if (syscall(SYS_io_setup, TOGETHER, &context) ||
	    syscall(SYS_io_submit, context, TOGETHER, pointers) != TOGETHER ||
	    syscall(SYS_io_destroy, context))
		err(1, "asynchronous reads");
}

int main(int argc, char **argv)
{
	int disk = open("/dev/vda", O_RDWR | O_DIRECT | O_SYNC);

	(void)argv;
	if (disk < 0)
		err(1, "/dev/vda");
	if (argc > 1)
		together(disk);
	else
		one_by_one(disk);
	return 0;
}
