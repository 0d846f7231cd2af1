/* tests/probes/work.c - does what the suites of this folder know the answers to. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))
#define MUST(call) must((long)(call), #call)

enum {
	NO_FILE = 777,
	PORT = 4804, /* and the next for IPv6 */
	PAGE = 65536,
};

static long must(long result, const char *call)
{
	if (result != -1)
		return result;
	perror(call);
	exit(1);
}

/* What <sys/sdt.h> makes. The compiler spells the operands as its assembler does. */
#if __SIZEOF_POINTER__ == 8
#define WORD ".8byte "
#else
#define WORD ".4byte "
#endif
#define STATIC_PROBE(name, semaphore, arguments, ...)                                              \
	__asm__ volatile("990: nop\n"                                                              \
			 ".pushsection .note.stapsdt, \"\", \"note\"\n"                            \
			 ".balign 4\n.4byte 8, 992f - 991f, 3\n.asciz \"stapsdt\"\n"               \
			 "991: " WORD "990b, 0, " semaphore "\n"                                   \
			 ".asciz \"shop\", \"" name "\", \"" arguments "\"\n"                      \
			 "992: .balign 4\n.popsection" ::__VA_ARGS__                               \
			 : "memory")

__attribute__((section(".probes"))) volatile unsigned short sale_semaphore;
int stock = -44;

/* The same probe in two places, whose second argument differs in size and sign. */
KEPT static void sell(signed char change, unsigned short count, const char *item)
{
	volatile int in_memory = -70000;

	if (!sale_semaphore)
		return;
	STATIC_PROBE("sale", "sale_semaphore", "-1@%0 2@%1 %c5@%2 -4@%3 -4@%4", "r"(change),
		     "r"(count), "r"(item), "m"(in_memory), "n"(-5), "n"(sizeof(item)));
	STATIC_PROBE("sale", "sale_semaphore", "-1@%0 -4@%1 %c5@%2 -4@%3 -4@%4", "n"(-128),
		     "m"(in_memory), "r"(item), "m"(stock), "r"(count + 1), "n"(sizeof(item)));
}

KEPT void fill(const int *numbers, const char *const *words, const struct iovec *vector)
{
	__asm__ volatile("" ::"r"(numbers), "r"(words), "r"(vector) : "memory");
}

KEPT int add_int(int x) __asm__("_ZN4cart3addEi");
KEPT int add_text(const char *x) __asm__("_ZN4cart3addEPKc");

KEPT int add_int(int x)
{
	return x + 1;
}

KEPT int add_text(const char *x)
{
	return x[0];
}

static void *volatile block;

KEPT static void leaky(void)
{
	block = malloc(7777);
	block = NULL;
}

static void *release(void *given)
{
	free(given);
	return NULL;
}

KEPT static void tidy(void)
{
	pthread_t thread;

	block = malloc(5555);
	free(block);
	block = malloc(5555);
	block = realloc(block, 1 << 20);
	pthread_create(&thread, NULL, release, block);
	pthread_join(thread, NULL);
}

static void run_functions(void)
{
	static const int numbers[] = { 10, -20, 30, -40 };
	static const char *const words[] = { "zero", "one", NULL };
	const struct iovec vector[] = { { NULL, 5 }, { "GET /\\\r\n\xff", 9 } };

	sell(-3, 65535, "tea");
	fill(numbers, words, vector);
	add_int(1);
	add_int(2);
	add_text("a");
	for (int i = 0; i < 3; i++) {
		leaky();
		tidy();
	}
}

static void run_calls(void)
{
	char *forbidden =
		(char *)MUST(mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	char request[] = "GET /\r\n";
	struct iovec vector[] = { { request, 3 }, { request + 4, 1 } };

	syscall(SYS_write, NO_FILE, request, strlen(request));
	syscall(SYS_write, NO_FILE, forbidden, 4);
	syscall(SYS_write, NO_FILE, NULL, 3);
	syscall(SYS_writev, NO_FILE, vector, 2);
	syscall(SYS_splice, NO_FILE, 2L, 3L, 4L, 5L, -6L);
	for (int i = 0; i < 4; i++)
		lseek(NO_FILE, i, SEEK_SET);
}

/* Three clients connect, and none is accepted. */
static void connect_three(const struct sockaddr *address, socklen_t size)
{
	int listener = (int)MUST(socket(address->sa_family, SOCK_STREAM, 0)), on = 1;

	MUST(setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)));
	MUST(setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)));
	MUST(bind(listener, address, size));
	MUST(listen(listener, 9));
	for (struct tcp_info info = { 0 }; info.tcpi_unacked < 3;) {
		/* For a listener this is its backlog. */
		unsigned before = info.tcpi_unacked;

		MUST(connect((int)MUST(socket(address->sa_family, SOCK_STREAM, 0)), address, size));
		while (info.tcpi_unacked == before)
			MUST(getsockopt(listener, IPPROTO_TCP, TCP_INFO, &info,
					&(socklen_t){ sizeof(info) }));
	}
	close(listener);
}

static void run_network(void)
{
	const struct sockaddr_in four = { .sin_family = AF_INET,
					  .sin_port = htons(PORT),
					  .sin_addr = { htonl(INADDR_LOOPBACK) } };
	const struct sockaddr_in6 six = { .sin6_family = AF_INET6,
					  .sin6_port = htons(PORT + 1),
					  .sin6_addr = IN6ADDR_LOOPBACK_INIT };

	connect_three((const struct sockaddr *)&four, sizeof(four));
	connect_three((const struct sockaddr *)&six, sizeof(six));
}

/* The texts lie side by side, so that only a write's length ends one. */
static void run_markers(void)
{
	char texts[] = "E|1,B|1|frame\n,B|1|draw é,E,B|1|draw é,B|1|draw é,E|1,E\n,E,B|1|open,";
	int marker = (int)MUST(open("/sys/kernel/tracing/trace_marker", O_WRONLY));

	for (const char *at = texts; *at; at += strcspn(at, ",") + 1)
		MUST(write(marker, at, strcspn(at, ",")));
	MUST(writev(marker, &(struct iovec){ texts, 1 }, 1));
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} jobs[] = { { "functions", run_functions },
		     { "calls", run_calls },
		     { "network", run_network },
		     { "markers", run_markers } };

	for (int i = 1; i < argc; i++)
		for (size_t job = 0; job < sizeof(jobs) / sizeof(*jobs); job++)
			if (!strcmp(argv[i], jobs[job].name))
				jobs[job].run();
	return 0;
}
