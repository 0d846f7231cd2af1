/* workload JOB - does one thing a known number of times. Facts that vary go to the file "facts". */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define REPEAT(times) for (int repeated = 0; repeated < (times); repeated++)
#define MUST(call) must((long)(call), #call)
#define PROBED __attribute__((noinline, used))

enum {
	MILLISECOND = 1000000,
	PORT = 4567,
	SLEEPERS = 100,
};

static char bytes[4096];
static int ends[2];

static long must(long result, const char *call)
{
	if (result < 0)
		err(1, "%s", call);
	return result;
}

static void state(long first, long second)
{
	int fd = MUST(open("facts", O_WRONLY | O_CREAT | O_TRUNC, 0644));

	dprintf(fd, "%ld %ld\n", first, second);
	close(fd);
}

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000L * MILLISECOND + time.tv_nsec;
}

static void pause_ms(long milliseconds)
{
	nanosleep(&(struct timespec){ .tv_nsec = milliseconds * MILLISECOND }, NULL);
}

static void become(const char *name, int cpu, int priority)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	MUST(sched_setaffinity(0, sizeof(cpus), &cpus));
	if (priority)
		MUST(sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ priority }));
	prctl(PR_SET_NAME, name);
}

static void calls(void)
{
	prctl(PR_SET_NAME, "busy");
	REPEAT(5000)
	syscall(SYS_getppid);
}

static void sleeps(void)
{
	long start = now();

	REPEAT(5)
	pause_ms(20);
	state(now() - start, 0);
}

static void opens(void)
{
	/* On the stack, where they are sure to be in memory. */
	char missing[] = "/no/such/file", present[] = "/dev/null";

	prctl(PR_SET_NAME, "opener");
	REPEAT(3)
	(void)openat(AT_FDCWD, missing, O_RDONLY | O_NOFOLLOW);
	state(MUST(openat(AT_FDCWD, present, O_WRONLY)), 0);
}

static void starts(void)
{
	pid_t child = MUST(fork());

	if (!child)
		_exit(execl("/bin/true", "true", NULL));
	wait(NULL);
	state(child, 0);
}

static void forks(void)
{
	REPEAT(25)
	{
		if (!MUST(fork()))
			_exit(0);
		wait(NULL);
	}
}

static void read_sizes(void)
{
	static const size_t sizes[] = { 1, 1, 1, 64, 127, 4096 };
	int fd = MUST(open("/dev/zero", O_RDONLY));

	MUST(read(fd, bytes, 8));
	prctl(PR_SET_NAME, "python3");
	for (size_t i = 0; i < sizeof(sizes) / sizeof(*sizes); i++)
		MUST(read(fd, bytes, sizes[i]));
}

/* Asks 300 times for 777 bytes of a file that has 5. */
static void short_reads(void)
{
	int fd = MUST(open("five", O_RDWR | O_CREAT | O_TRUNC, 0644));
	struct stat status;

	MUST(write(fd, "12345", 5));
	REPEAT(300)
	MUST(pread(fd, bytes, 777, 0));
	MUST(fstat(fd, &status));
	state((long)status.st_ino, 0);
}

/* One read waits for 100 ms at least. */
static void slow_read(void)
{
	int timer = MUST(timerfd_create(CLOCK_MONOTONIC, 0));
	const struct itimerspec later = { .it_value = { .tv_nsec = 500L * MILLISECOND } };

	MUST(timerfd_settime(timer, 0, &later, NULL));
	MUST(read(timer, bytes, sizeof(uint64_t)));
}

static bool is_asleep(pid_t task)
{
	char path[64], status[64] = "";
	int fd;

	(void)snprintf(path, sizeof(path), "/proc/%d/stat", task);
	fd = MUST(open(path, O_RDONLY));
	MUST(read(fd, status, sizeof(status) - 1));
	close(fd);
	return strstr(status, ") S ");
}

/* 20 times, "hog" wakes "victim" and then keeps it from their CPU for 5 ms. */
static void delays(void)
{
	int back[2];
	pid_t victim;

	MUST(pipe(ends)), MUST(pipe(back));
	victim = MUST(fork());
	if (!victim) {
		become("victim", 1, 10);
		close(ends[1]);
		do
			MUST(write(back[1], bytes, 1));
		while (read(ends[0], bytes, 1) == 1);
		_exit(0);
	}
	become("hog", 1, 20);
	REPEAT(20)
	{
		MUST(read(back[0], bytes, 1));
		while (!is_asleep(victim))
			pause_ms(1);
		MUST(write(ends[1], bytes, 1));
		for (long start = now(); now() - start < 5L * MILLISECOND;)
			continue;
	}
	close(ends[1]);
	wait(NULL);
}

/* A parent waits for a vfork() in the state D. */
static void blocks(void)
{
	become("blocked", 1, 10);
	if (!MUST(syscall(SYS_clone, CLONE_VFORK | SIGCHLD, 0, 0, 0, 0))) {
		pause_ms(100);
		_exit(0);
	}
	wait(NULL);
}

static void switches(void)
{
	become("switcher", 1, 0);
	REPEAT(200)
	pause_ms(1);
}

static void signals(void)
{
	(void)signal(SIGUSR1, SIG_IGN);
	kill(getpid(), SIGUSR1);
	kill(4194303, 0);
	state(getpid(), 0);
}

static int bound_socket(int type, struct sockaddr_in *address)
{
	int fd = MUST(socket(AF_INET, type, 0));

	*address = (struct sockaddr_in){ .sin_family = AF_INET,
					 .sin_port = htons(PORT),
					 .sin_addr = { htonl(INADDR_LOOPBACK) } };
	MUST(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)));
	MUST(bind(fd, (struct sockaddr *)address, sizeof(*address)));
	return fd;
}

static void connects(void)
{
	struct sockaddr_in address;

	prctl(PR_SET_NAME, "client");
	MUST(listen(bound_socket(SOCK_STREAM, &address), 8));
	REPEAT(3)
	MUST(connect(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr *)&address,
		     sizeof(address)));
}

/* 10 datagrams wait 10 ms each to be read, and then 7 find the port closed. */
static void datagrams(void)
{
	static char large[30000]; /* the kernel copies a small one without an event */
	struct sockaddr_in address;
	int in = bound_socket(SOCK_DGRAM, &address), out = MUST(socket(AF_INET, SOCK_DGRAM, 0));

	REPEAT(10)
	{
		MUST(sendto(out, large, sizeof(large), 0, (struct sockaddr *)&address,
			    sizeof(address)));
		MUST(poll(&(struct pollfd){ .fd = in, .events = POLLIN }, 1, -1));
		pause_ms(10);
		MUST(recv(in, large, sizeof(large), 0));
	}
	close(in);
	REPEAT(7)
	MUST(sendto(out, bytes, 9, 0, (struct sockaddr *)&address, sizeof(address)));
	pause_ms(20);
}

/* poll() allocates and frees about 3,000 bytes 500 times; 96 messages of 2,048 stay queued. */
static void allocates(void)
{
	static struct pollfd many[400];
	static struct {
		long type;
		char text[1900];
	} message = { .type = 1 };

	REPEAT(500)
	MUST(poll(many, sizeof(many) / sizeof(*many), 0));
	for (int queues = 0; queues < 12; queues++) {
		int queue = MUST(msgget(IPC_PRIVATE, 0600));

		REPEAT(8)
		MUST(msgsnd(queue, &message, sizeof(message.text), IPC_NOWAIT));
	}
}

/* 30 directories come and go, and one that is not empty stays 4 times. */
static void directories(void)
{
	REPEAT(30)
	MUST(mkdir("outer", 0700)), MUST(rmdir("outer"));
	MUST(mkdir("outer", 0700)), MUST(mkdir("outer/inner", 0700));
	REPEAT(4)
	rmdir("outer");
	MUST(rmdir("outer/inner")), MUST(rmdir("outer"));
}

/* Each write and each read takes the pipe's mutex once, and closing takes it twice. */
static void locks(void)
{
	MUST(pipe(ends));
	REPEAT(200)
	MUST(write(ends[1], bytes, 1)), MUST(read(ends[0], bytes, 1));
}

static void marks(void)
{
	int fd = MUST(open("/sys/kernel/tracing/trace_marker", O_WRONLY));

	REPEAT(3)
	{
		dprintf(fd, "start of work\n");
		pause_ms(10);
		dprintf(fd, "something else\n");
		pause_ms(10);
		dprintf(fd, "end of work\n");
	}
	state(getpid(), 0);
}

static void *sleeper(void *task)
{
	char wanted[333];

	*(_Atomic pid_t *)task = gettid();
	MUST(read(ends[0], wanted, sizeof(wanted)));
	return NULL;
}

static void crowd(void)
{
	static _Atomic pid_t tasks[SLEEPERS];
	pthread_t threads[SLEEPERS];

	MUST(pipe(ends));
	for (int i = 0; i < SLEEPERS; i++)
		MUST(-pthread_create(&threads[i], NULL, sleeper, (void *)&tasks[i]));
	for (int i = 0; i < SLEEPERS; i++)
		while (!tasks[i] || !is_asleep(tasks[i]))
			pause_ms(1);
	close(ends[1]);
	for (int i = 0; i < SLEEPERS; i++)
		pthread_join(threads[i], NULL);
}

PROBED long weigh(long a, long b, long c, long d, long e, const char *label)
{
	return a + 2 * b + 3 * c + 4 * d + 5 * e - (long)strlen(label);
}

PROBED long descend(long depth);
static long (*volatile descend_again)(long) = descend;

PROBED long descend(long depth)
{
	return depth ? descend_again(depth - 1) + 1 : 0;
}

static void functions(void)
{
	long (*volatile call)(long, long, long, long, long, const char *) = weigh;
	void *(*volatile allocate)(size_t) = malloc;
	char label[] = "label";

	REPEAT(7)
	{
		call(-100, 2, 3, 4, 5, label);
		free(allocate(12345));
	}
	descend_again(3);
}

int main(int argc, char **argv)
{
#define JOB(name)                                                                                  \
	{                                                                                          \
#name, name                                                                        \
	}
	static const struct {
		const char *name;
		void (*run)(void);
	} jobs[] = {
		JOB(calls),	  JOB(sleeps),	    JOB(opens),	    JOB(starts),    JOB(forks),
		JOB(read_sizes),  JOB(short_reads), JOB(slow_read), JOB(delays),    JOB(blocks),
		JOB(switches),	  JOB(signals),	    JOB(connects),  JOB(datagrams), JOB(allocates),
		JOB(directories), JOB(locks),	    JOB(marks),	    JOB(crowd),	    JOB(functions),
	};

	for (size_t i = 0; argc == 2 && i < sizeof(jobs) / sizeof(*jobs); i++) {
		if (!strcmp(argv[1], jobs[i].name)) {
			jobs[i].run();
			_exit(0);
		}
	}
	errx(2, "usage: workload JOB");
}
