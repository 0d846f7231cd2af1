#include "runtime/tracefs/control.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <tracefs.h>
#include <unistd.h>

#include "runtime/clock.h"

enum {
	LINE_BYTES = 4095, /* the most that the kernel takes in one write */
	REMOVAL_TRIES = 3,
};

struct path path_in(const char *instance, const char *file)
{
	struct path path;
	int length =
		snprintf(path.text, sizeof(path.text), "%s%s%s%s", instance ? "instances/" : "",
			 instance ? instance : "", instance && file ? "/" : "", file ? file : "");

	if (length < 0 || (size_t)length >= sizeof(path.text))
		path.text[0] = '\0';
	return path;
}

struct path path_of_event(const char *instance, const char *event, const char *file)
{
	char inside[sizeof(struct path)];
	int length = snprintf(inside, sizeof(inside), "events/%s/%s", event, file);

	return length < 0 || (size_t)length >= sizeof(inside) ? (struct path){ "" }
							      : path_in(instance, inside);
}

struct path path_of_cpu(const char *instance, unsigned cpu, const char *file)
{
	char inside[64];

	(void)snprintf(inside, sizeof(inside), "per_cpu/cpu%u/%s", cpu, file);
	return path_in(instance, inside);
}

bool control_open(struct control *control, const char *root, struct diag *diag)
{
	*control = (struct control){ .root = root, .directory = -1 };
	if (strlen(root) >= sizeof(struct path))
		return diag_system(diag, "the path of tracefs is too long");
	control->directory = open(root, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (control->directory < 0)
		return control_failed(control, "open", &(struct path){ "" }, errno, diag);
	/* Given a directory of its own, libtracefs neither looks for a mount nor makes one. */
	control->top = tracefs_instance_alloc(root, NULL);
	if (control->top)
		return true;
	file_close(&control->directory);
	return diag_no_memory(diag);
}

void control_close(struct control *control)
{
	if (!control->top)
		return;
	tracefs_instance_free(control->top);
	control->top = NULL;
	file_close(&control->directory);
}

int control_open_file(const struct control *control, const struct path *path, int flags)
{
	int fd;

	do {
		errno = ENOMEM;
		fd = tracefs_instance_file_open(control->top, path->text, flags | O_CLOEXEC);
	} while (fd < 0 && errno == EINTR);
	return fd;
}

int control_read(const struct control *control, const struct path *path, struct buffer *out)
{
	return file_read(control->directory, path->text, out);
}

/* Some files act only on a finished line, and all want a command in a single write. */
static int write_line_and_close(int fd, const char *text)
{
	size_t length = strlen(text);
	char line[LINE_BYTES];
	int error;

	if (fd < 0)
		return errno;
	if (length && length < sizeof(line)) {
		memcpy(line, text, length + 1);
		line[length++] = '\n';
		text = line;
	}
	error = file_write_all(fd, text, length);
	file_close(&fd);
	return error;
}

int control_append(const struct control *control, const struct path *path, const char *text)
{
	return write_line_and_close(control_open_file(control, path, O_WRONLY | O_APPEND), text);
}

int control_replace(const struct control *control, const struct path *path, const char *text)
{
	return write_line_and_close(control_open_file(control, path, O_WRONLY | O_TRUNC), text);
}

int control_make_instance(const struct control *control, const char *instance)
{
	return mkdirat(control->directory, path_in(instance, NULL).text, 0750) ? errno : 0;
}

bool control_reset_options(const struct control *control, const char *instance, struct diag *diag)
{
	static const char *const harmful[] = {
		"nooverwrite",
		"nomarkers",
		"nocontext-info",
		"noirq-info",
		"latency-format",
		"raw",
		"hex",
		"bin",
		"fields",
		"verbose",
		"stacktrace",
		"userstacktrace",
		"pause-on-trace",
		"record-tgid",
		"printk-msg-only",
		"nofunction-trace",
	};
	struct path path = path_in(instance, "trace_options");
	struct buffer options = { 0 };
	int error = control_read(control, &path, &options);
	char *rest = error ? NULL : options.bytes;

	for (const char *option; !error && (option = next_line(&rest));) {
		char opposite[32];

		for (size_t i = 0; !error && i < ARRAY_SIZE(harmful); i++) {
			bool is_off = starts_with(harmful[i], "no");

			if (strcmp(option, harmful[i]) != 0)
				continue;
			(void)snprintf(opposite, sizeof(opposite), "%s%s", is_off ? "" : "no",
				       option + (is_off ? strlen("no") : 0));
			error = control_append(control, &path, opposite);
		}
	}
	buffer_free(&options);
	return !error || control_failed(control, "reset", &path, error, diag);
}

/* With no `text`, removes the directory. It goes round libtracefs, which allocates its paths. */
static int remove_once(const struct control *control, const struct path *path, const char *text)
{
	if (!text)
		return unlinkat(control->directory, path->text, AT_REMOVEDIR) ? errno : 0;
	return write_line_and_close(
		openat(control->directory, path->text, O_WRONLY | O_APPEND | O_CLOEXEC), text);
}

int control_take_back(const struct control *control, const struct path *path, const char *text,
		      uint64_t deadline)
{
	for (unsigned tries = 1;; tries++) {
		int error = remove_once(control, path, text);

		if (!error || error == ENOENT || error == ENODEV)
			return 0;
		if (error == EBUSY ? clock_now() >= deadline : tries >= REMOVAL_TRIES)
			return error;
		clock_pause(10 * MILLISECOND);
	}
}

int control_remove_instance(const struct control *control, const char *instance, uint64_t deadline)
{
	struct path path = path_in(instance, NULL);

	return control_take_back(control, &path, NULL, deadline);
}

bool control_has(const struct control *control, const struct path *path)
{
	return !faccessat(control->directory, path->text, F_OK, 0);
}

int control_list_instances(const struct control *control, struct buffer *names)
{
	return file_list(control->directory, "instances", true, names);
}

bool control_failed(const struct control *control, const char *verb, const struct path *path,
		    int error, struct diag *diag)
{
	if (diag->failure)
		return false;
	diag_system(diag, "cannot %s %s/%s: %s", verb, control->root, path->text, strerror(error));
	if (error == EACCES || error == EPERM)
		diag_hint(diag, geteuid() ? "Run histql as root."
					  : "The kernel may be locked down; see histql --check.");
	else if (error == EROFS)
		diag_hint(diag, "Mount tracefs for writing.");
	else if (error == EMFILE)
		diag_hint(diag, "Allow more open files, with ulimit -n.");
	return false;
}

bool control_fetch(const struct control *control, const struct path *path, struct buffer *out,
		   struct diag *diag)
{
	int error = control_read(control, path, out);

	return !error || control_failed(control, "read", path, error, diag);
}
