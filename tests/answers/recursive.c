/*
 * recursive fib N     fib(N), which makes 177 calls for 10
 * recursive down N    down(N), which is N + 1 calls deep
 * recursive epoll N   nests N descriptors of epoll, so that the kernel's check for a loop recurses
 */
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

/* The kernel probes no Thumb code. */
#ifdef __arm__
#pragma GCC target("arm")
#endif

long fib(long n);
long down(long n);

/* Through these, no call can be made a loop. */
static long (*volatile next_fib)(long) = fib;
static long (*volatile next_down)(long) = down;

long fib(long n)
{
	return n < 2 ? n : next_fib(n - 1) + next_fib(n - 2);
}

long down(long n)
{
	return n ? next_down(n - 1) + 1 : 0;
}

static int nest_epolls(long count)
{
	struct epoll_event event = { .events = EPOLLIN };

	for (int inner = epoll_create1(0), outer; --count; inner = outer) {
		outer = epoll_create1(0);
		if (epoll_ctl(outer, EPOLL_CTL_ADD, inner, &event))
			return 1;
	}
	return 0;
}

int main(int count, char **words)
{
	for (int i = 1; i + 1 < count; i += 2) {
		long n = strtol(words[i + 1], NULL, 10);

		if (!strcmp(words[i], "epoll")
			    ? nest_epolls(n)
			    : (strcmp(words[i], "fib") ? next_down : next_fib)(n) < 0)
			return 1;
	}
	return 0;
}
