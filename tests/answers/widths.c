/* Makes negative and 64-bit values, and calls with six arguments, for widths.guest.sh. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
	CLOSED = 777,
	PAGE = 4096,
	FAR_SECONDS = 1000000
};

long six(long a, long b, long c, long d, long e, long f);
unsigned addressed(unsigned address);

__attribute__((noipa)) long six(long a, long b, long c, long d, long e, long f)
{
	return -(a + b + c + d + e + f);
}

/* Under QEMU 7.2, s390x repeats a probed function whose first instruction returns. */
__attribute__((noipa)) unsigned addressed(unsigned address)
{
	return address + 1;
}

static int connect_to_self(void)
{
	struct sockaddr_in6 self = { .sin6_family = AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT };
	struct sockaddr *address = (struct sockaddr *)&self;
	int listener = socket(AF_INET6, SOCK_STREAM, 0);
	socklen_t size = sizeof(self);

	return bind(listener, address, size) || listen(listener, 1) ||
	       getsockname(listener, address, &size) ||
	       connect(socket(AF_INET6, SOCK_STREAM, 0), address, size);
}

int main(void)
{
	static char bytes[1000];
	int null = open("/dev/null", O_WRONLY), timer = timerfd_create(CLOCK_MONOTONIC, 0);

	/* The results are -9, 1, -9, 10, -9, 100, -9 and 1000. */
	for (int size = 1; size <= 1000; size *= 10)
		if (write(CLOSED, bytes, 1) != -1 || write(null, bytes, (size_t)size) != size)
			return 1;
	for (int i = 1; i <= 2; i++) {
		struct itimerspec far = { .it_value = { FAR_SECONDS, i } };

		if (timerfd_settime(timer, TFD_TIMER_ABSTIME, &far, NULL))
			return 1;
	}
	six(1, 2, 3, 4, 5, 6);
	addressed(inet_addr("192.0.2.1"));
	return pwrite(CLOSED, bytes, 1, 5000000000) != -1 ||
	       mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, CLOSED, (off_t)5 * PAGE) != MAP_FAILED ||
	       connect_to_self();
}
