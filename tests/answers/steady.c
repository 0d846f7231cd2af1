/* Makes the same calls on every architecture, for plain.guest.sh. */
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
	CLOSED = 777,
	ROUNDS = 100
};

long probed(long n);

__attribute__((noinline)) long probed(long n)
{
	static volatile long total;

	return total += n;
}

int main(void)
{
	static const char *const names[] = { "one", "two", "two", "three", "three", "three" };
	static char bytes[ROUNDS];
	int null = open("/dev/null", O_WRONLY);

	if (dup2(null, CLOSED + 1) < 0)
		return 1;
	/* Sizes 1 to 100: the even ones are written, and the odd ones fail. */
	for (int size = 1; size <= ROUNDS; size++) {
		if (write(CLOSED + !(size % 2), bytes, (size_t)size) != (size % 2 ? -1 : size))
			return 1;
		probed(size);
	}
	signal(SIGUSR1, SIG_IGN);
	for (unsigned i = 0; i < sizeof(names) / sizeof(*names); i++)
		if (prctl(PR_SET_NAME, names[i]) || kill(getpid(), SIGUSR1))
			return 1;
	return 0;
}
