/* Workloads whose user stacks are known: work MODE [ARGUMENT]... */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline, noclone, aligned(256), used))

static volatile unsigned long sink;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *volatile block;

/* The event that the tests look for. It has a frame, which the C library's function hides. */
FUNCTION static void mark(const char *name)
{
	sink += (unsigned long)access(name, F_OK);
}

FUNCTION static void three_parts(unsigned long steps)
{
	while (steps--)
		sink++;
}

FUNCTION static void one_part(unsigned long steps)
{
	while (steps--)
		sink++;
}

static bool has_run_for(unsigned long milliseconds)
{
	return (unsigned long)clock() / (CLOCKS_PER_SEC / 1000) >= milliseconds;
}

FUNCTION static void read_zeros(unsigned long milliseconds)
{
	static char zeros[1 << 20];
	int fd = open("/dev/zero", O_RDONLY);

	while (!has_run_for(milliseconds))
		sink += (unsigned long)read(fd, zeros, sizeof(zeros));
}

/* The rounds differ in length, so that no rate of sampling keeps step with them. */
FUNCTION static void burn(unsigned long milliseconds)
{
	for (unsigned long i = 0; !has_run_for(milliseconds); i++) {
		unsigned long steps = 20000 + i * 7919 % 20000;

		three_parts(3 * steps);
		one_part(steps);
	}
}

FUNCTION static void nap(long milliseconds)
{
	(void)nanosleep(&(struct timespec){ .tv_nsec = milliseconds * 1000000 }, NULL);
}

FUNCTION static void wait_for_nothing(void)
{
	for (int i = 0; i < 5; i++)
		nap(100);
}

FUNCTION static void take_lock(void)
{
	(void)pthread_mutex_lock(&lock);
	(void)pthread_mutex_unlock(&lock);
}

FUNCTION static void *contender(void *unused)
{
	take_lock();
	return unused;
}

/* The lock's first word is 2 once a thread is about to wait for it. */
FUNCTION static void contend(void)
{
	for (int i = 0; i < 5; i++) {
		pthread_t thread;

		(void)pthread_mutex_lock(&lock);
		if (pthread_create(&thread, NULL, contender, NULL))
			exit(1);
		while (__atomic_load_n((int *)&lock, __ATOMIC_SEQ_CST) != 2)
			nap(1);
		nap(20);
		(void)pthread_mutex_unlock(&lock);
		(void)pthread_join(thread, NULL);
	}
}

FUNCTION static void leaky(void)
{
	block = malloc(7777);
}

FUNCTION static void tidy(void)
{
	block = malloc(9999);
	free(block);
}

FUNCTION static void leak(void)
{
	for (int i = 0; i < 7; i++) {
		leaky();
		tidy();
	}
}

FUNCTION static void descend(int depth)
{
	if (depth)
		descend(depth - 1);
	else
		mark("/mark/deep");
	sink++;
}

/* For a probe, whose argument is a function. */
FUNCTION static void run_plugin(void (*entry)(void (*)(const char *), const char *))
{
	entry(mark, "/mark/plugin");
}

/* The libraries take turns at one address. */
FUNCTION static void use_plugins(char **paths)
{
	for (; *paths; paths++) {
		void *library = dlopen(*paths, RTLD_NOW);
		void (**entry)(void (*)(const char *), const char *) =
			library ? dlsym(library, "entry") : NULL;

		if (!entry)
			exit(1);
		run_plugin(*entry);
		(void)dlclose(library);
	}
}

/* x86-64: push %rbp; mov %rsp,%rbp; call *%rsi; pop %rbp; ret */
FUNCTION static void compile_and_run(void)
{
	static const unsigned char code[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd6, 0x5d, 0xc3 };
	void *page = mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	void (*compiled)(const char *, void (*)(const char *));
	char path[32];
	FILE *map;

	(void)snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	if (page == MAP_FAILED || !map)
		exit(1);
	memcpy(page, code, sizeof(code));
	memcpy(&compiled, &page, sizeof(page));
	(void)fprintf(map, "%lx %zx script:compiled code\n", (unsigned long)page, sizeof(code));
	(void)fclose(map);
	compiled("/mark/jit", mark);
	(void)pause();
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (!strcmp(mode, "burn") && argc == 3)
		burn(strtoul(argv[2], NULL, 10));
	else if (!strcmp(mode, "zeros") && argc == 3)
		read_zeros(strtoul(argv[2], NULL, 10));
	else if (!strcmp(mode, "wait"))
		wait_for_nothing();
	else if (!strcmp(mode, "contend"))
		contend();
	else if (!strcmp(mode, "leak"))
		leak();
	else if (!strcmp(mode, "descend") && argc == 3)
		descend((int)strtol(argv[2], NULL, 10));
	else if (!strcmp(mode, "plugins"))
		use_plugins(argv + 2);
	else if (!strcmp(mode, "jit"))
		compile_and_run();
	else
		return 2;
	return 0;
}
