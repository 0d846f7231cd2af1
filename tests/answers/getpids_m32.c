/* A 32-bit x86 program with no C library: 100 calls of getpid, which has the number of writev. */
enum {
	EXIT = 1,
	GETPID = 20,
};

void start(void);

static void call(long number)
{
	__asm__ volatile("int $0x80" : "+a"(number) : "b"(0));
}

void start(void)
{
	for (int i = 0; i < 100; i++)
		call(GETPID);
	call(EXIT);
}
