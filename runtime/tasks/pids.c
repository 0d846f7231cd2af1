#include "runtime/tasks/pids.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/escape.h"
#include "runtime/run.h"
#include "runtime/tracefs/install.h"

/* The kernel gives the initial PID namespace this inode number, and has since 3.8. */
#define INITIAL_PID_NAMESPACE 0xEFFFFFFCU

void pids_free(struct pids *pids)
{
	free(pids->items);
	*pids = (struct pids){ 0 };
}

bool pids_are_global(void)
{
	struct stat status;

	/* A kernel without PID namespaces has no such link, but has /proc/self. */
	if (stat("/proc/self/ns/pid", &status))
		return errno == ENOENT && !stat("/proc/self/stat", &status);
	return status.st_ino == INITIAL_PID_NAMESPACE;
}

static int compare_pids(const void *a, const void *b)
{
	pid_t left = *(const pid_t *)a, right = *(const pid_t *)b;

	return (left > right) - (left < right);
}

void pids_sort(struct pids *pids)
{
	if (pids->count)
		qsort(pids->items, pids->count, sizeof(pid_t), compare_pids);
}

bool pids_add(struct pids *pids, pid_t pid)
{
	if (pids->count == pids->capacity) {
		size_t capacity = 2 * pids->capacity + 16;
		pid_t *items = reallocarray(pids->items, capacity, sizeof(*items));

		if (!items)
			return false;
		pids->items = items;
		pids->capacity = capacity;
	}
	pids->items[pids->count++] = pid;
	return true;
}

int pids_add_listed(struct pids *pids, const char *directory)
{
	DIR *listing = opendir(directory);
	const struct dirent *entry;
	size_t known = pids->count;
	int error = 0;

	if (!listing)
		return errno == ENOENT || errno == ESRCH ? 0 : errno;
	pids_sort(pids);
	while (!error && (entry = readdir(listing))) {
		struct text name = text_of(entry->d_name);
		uint64_t number;
		pid_t pid;

		if (!text_take_number(&name, &number))
			continue;
		pid = (pid_t)number;
		if (!(known && bsearch(&pid, pids->items, known, sizeof(pid), compare_pids)) &&
		    !pids_add(pids, pid))
			error = ENOMEM;
	}
	(void)closedir(listing);
	return error;
}

bool pids_add_threads(struct pids *pids, pid_t process, struct diag *diag)
{
	char path[64], self[32] = "";
	int error;

	if (readlink("/proc/self", self, sizeof(self) - 1) < 0 ||
	    strtol(self, NULL, 10) != getpid()) {
		diag_system(diag,
			    "cannot list the threads of process %d: /proc is not that of "
			    "this PID namespace",
			    process);
		return diag_hint(diag, "Mount it: mount -t proc proc /proc");
	}
	(void)snprintf(path, sizeof(path), "/proc/%d/task", process);
	error = pids_add_listed(pids, path);
	return !error || diag_system(diag, "cannot list %s: %s", path, strerror(error));
}

/*
 * A marker shows the tracer's id of this thread. After that, sched_process_wait shows the id of any
 * task that this thread asks to wait for, child or not.
 */
struct translation {
	const struct control *control;
	const char *instance;
	struct buffer trace;
	int pipe;
};

static bool set(const struct translation *translation, const char *file, const char *text)
{
	struct path path = path_in(translation->instance, file);

	errno = control_append(translation->control, &path, text);
	return !errno;
}

/* The first number after `label` in what was traced since the last call. */
static bool read_traced_number(struct translation *translation, const char *label, uint64_t *number)
{
	int error = file_read_rest(translation->pipe, &translation->trace);

	errno = error && error != EAGAIN ? error : ENOMSG;
	return text_number_after(buffer_contents(&translation->trace), label, number);
}

static bool trace_ids(struct translation *translation, const pid_t *local, pid_t *global,
		      size_t count)
{
	struct path pipe = path_in(translation->instance, "trace_pipe");
	char self[24];
	uint64_t id;

	translation->pipe = control_open_file(translation->control, &pipe, O_RDONLY | O_NONBLOCK);
	if (translation->pipe < 0 || !set(translation, "options/raw", "1") ||
	    !set(translation, "trace_marker", "who") || !read_traced_number(translation, "", &id))
		return false;
	(void)snprintf(self, sizeof(self), "%" PRIu64, id);
	if (!set(translation, "options/raw", "0") || !set(translation, "set_event_pid", self) ||
	    !set(translation, "events/sched/sched_process_wait/enable", "1"))
		return false;
	for (size_t i = 0; i < count; i++) {
		siginfo_t ignored;

		(void)waitid(P_PID, (id_t)local[i], &ignored, WEXITED | WNOHANG | WNOWAIT);
		if (!read_traced_number(translation, " pid=", &id))
			return false;
		global[i] = (pid_t)id;
	}
	return true;
}

bool pids_translate(const struct control *control, const pid_t *local, pid_t *global, size_t count,
		    struct diag *diag)
{
	char prefix[RUN_PREFIX_BYTES];
	struct program program = { .prefix = prefix };
	struct installation installation = { .control = control, .program = &program };
	struct translation translation = { .control = control, .instance = prefix };
	bool ok;

	if (!count || pids_are_global()) {
		for (size_t i = 0; i < count; i++)
			global[i] = local[i];
		return true;
	}
	if (!run_new_prefix(prefix, diag) || !install_claim(&installation, diag))
		return false;
	ok = control_reset_options(control, prefix, diag) &&
	     trace_ids(&translation, local, global, count);
	if (!ok) {
		diag_system(diag, "cannot learn process ids outside this PID namespace: %s",
			    strerror(errno));
		diag_hint(diag, "Run histql in the initial PID namespace.");
	}
	file_close(&translation.pipe);
	buffer_free(&translation.trace);
	return install_remove(&installation, diag) && ok;
}

bool run_tracer_pid(const char *tracefs, pid_t pid, uint64_t *tracer_pid, struct diag *diag)
{
	struct control control;
	pid_t global = pid;
	bool ok = true;

	if (!pids_are_global()) {
		ok = control_open(&control, tracefs, diag) &&
		     pids_translate(&control, &pid, &global, 1, diag);
		control_close(&control);
	}
	*tracer_pid = (uint64_t)global;
	return ok && (global || diag_system(diag, "there is no process %d", pid));
}
