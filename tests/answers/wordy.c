/* Makes events whose text is awkward, for text.guest.sh. The argument says which. */
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	CLOSED = 777,
	NAMES = 200
};

long told(const char *text);

__attribute__((noinline)) long told(const char *text)
{
	static volatile long total;

	return total += text != NULL;
}

/* The child has the name that this task had. */
static int signal_child(void)
{
	pid_t child = fork();

	if (!child)
		pause();
	return child < 0 || prctl(PR_SET_NAME, "sender") || kill(child, SIGUSR2);
}

/* Each "ab" is written where another long name lay. Then it signals itself under that name. */
static int rename_often(void)
{
	char name[] = "long-name-??";

	signal(SIGUSR1, SIG_IGN);
	for (int i = 0; i < NAMES; i++) {
		name[10] = (char)('a' + i / 26);
		name[11] = (char)('a' + i % 26);
		if (prctl(PR_SET_NAME, name) || prctl(PR_SET_NAME, "ab") || kill(getpid(), SIGUSR1))
			return 1;
	}
	return 0;
}

static int mark(void)
{
	static const char *const texts[] = {
		"frame1",    "frame10",	 "frame1",  "frame1", "frame1\n",
		"frame10\n", "frame1\t", "frame\n", "\n",
	};
	int marker = open("/sys/kernel/tracing/trace_marker", O_WRONLY);

	for (unsigned i = 0; i < sizeof(texts) / sizeof(*texts); i++)
		if (write(marker, texts[i], strlen(texts[i])) < 0)
			return 1;
	return 0;
}

/* Some kernels cannot read an empty name of a file, so only told() gets those. */
static int open_badly(void)
{
	char name[] = "x", empty[] = "";
	const char *absent = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const char *const names[] = { name, NULL, absent };

	for (unsigned i = 0; i < sizeof(names) / sizeof(*names); i++) {
		syscall(SYS_openat, CLOSED, names[i], O_RDONLY);
		told(names[i]);
		told(empty);
	}
	return absent == MAP_FAILED;
}

/* The kernel receives the packet within the call that sends it, some 20 frames down. */
static int send_to_self(void)
{
	struct sockaddr_in self = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	struct sockaddr *address = (struct sockaddr *)&self;
	socklen_t size = sizeof(self);
	int fd = socket(AF_INET, SOCK_DGRAM, 0);

	return bind(fd, address, size) || getsockname(fd, address, &size) ||
	       sendto(fd, "x", 1, 0, address, size) != 1;
}

/* The longest name that a probe fetches, and a short one. */
static int open_longest(void)
{
	static char name[4096];

	memset(name, 'x', sizeof(name) - 1);
	return openat(CLOSED, name, O_RDONLY) >= 0 || openat(CLOSED, "x", O_RDONLY) >= 0;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;
	if (!strcmp(argv[1], "signal"))
		return signal_child();
	if (!strcmp(argv[1], "rename"))
		return rename_often();
	if (!strcmp(argv[1], "mark"))
		return mark();
	if (!strcmp(argv[1], "nameless"))
		return prctl(PR_SET_NAME, "") || open_badly();
	if (!strcmp(argv[1], "longest"))
		return open_longest();
	if (!strcmp(argv[1], "send"))
		return send_to_self();
	return !strcmp(argv[1], "open") ? open_badly() : 2;
}
