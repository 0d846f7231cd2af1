/* 3 calls of writev. With an argument, on x86-64, also a 32-bit getpid, which has that number. */
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	long number = SYS_writev;

	(void)argv;
	for (int i = 0; i < 3; i++)
		syscall(number, -1L, 0L, 0L);
	if (argc > 1)
		__asm__ volatile("int $0x80" : "+a"(number) : : "r8", "r9", "r10", "r11");
	return 0;
}
