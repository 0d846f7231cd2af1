#include "runtime/tracefs/owner.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/clock.h"
#include "runtime/run.h"

enum {
	CLAIM_TRIES = 100
};

bool run_new_prefix(char prefix[RUN_PREFIX_BYTES], struct diag *diag)
{
	uint64_t id;

	if (getrandom(&id, sizeof(id), GRND_NONBLOCK) != (ssize_t)sizeof(id)) {
		/* Early in boot there is no entropy, and none is needed to be unique. */
		if (errno != EAGAIN && errno != ENOSYS)
			return diag_system(diag, "cannot choose a name: %s", strerror(errno));
		id = clock_now() ^ (uint64_t)getpid() << 26;
	}
	(void)snprintf(prefix, RUN_PREFIX_BYTES, PREFIX_STEM "%0*" PRIx64, PREFIX_DIGITS,
		       id & ((UINT64_C(1) << 4 * PREFIX_DIGITS) - 1));
	return true;
}

bool owner_is_prefixed(struct text name)
{
	if (!text_skip(&name, PREFIX_STEM) || name.length < PREFIX_DIGITS)
		return false;
	for (size_t i = 0; i < PREFIX_DIGITS; i++)
		if (!name.bytes[i] || !strchr("0123456789abcdef", name.bytes[i]))
			return false;
	return name.length == PREFIX_DIGITS || name.bytes[PREFIX_DIGITS] == '_' ||
	       name.bytes[PREFIX_DIGITS] == '/';
}

int owner_lock(const struct control *control, const char *prefix, int how, int *lock)
{
	struct path path = path_in(prefix, NULL);
	struct stat locked, named;
	int error;

	*lock = openat(control->directory, path.text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (*lock < 0)
		return errno;
	do
		error = flock(*lock, how) ? errno : 0;
	while (error == EINTR);
	/* Whoever held the lock may have removed the directory. */
	if (!error && (fstat(*lock, &locked) || fstatat(control->directory, path.text, &named, 0)))
		error = errno;
	else if (!error && locked.st_ino != named.st_ino)
		error = ENOENT;
	if (error)
		file_close(lock);
	return error;
}

int owner_claim(const struct control *control, const char *prefix, struct diag *diag)
{
	struct path path = path_in(prefix, NULL);
	int error = ENOENT, lock = -1;

	/* Until it is locked, another run's cleanup may take the new instance for a dead one. */
	for (unsigned i = 0; i < CLAIM_TRIES && error == ENOENT; i++) {
		error = control_make_instance(control, prefix);
		if (error) {
			control_failed(control, "create", &path, error, diag);
			return -1;
		}
		error = owner_lock(control, prefix, LOCK_EX, &lock);
	}
	if (error) {
		control_failed(control, "lock", &path, error, diag);
		(void)control_remove_instance(control, prefix, 0);
	}
	return lock;
}

bool owner_is_kept(const struct control *control, const char *prefix)
{
	struct path path;

	(void)snprintf(path.text, sizeof(path.text), "events/synthetic/%s_kept", prefix);
	/* In doubt it is kept: nothing is removed for want of an answer. */
	return control_has(control, &path) || errno != ENOENT;
}

bool owner_set_kept(const struct control *control, const char *prefix, bool kept, struct diag *diag)
{
	struct path path = path_in(NULL, "dynamic_events");
	char command[RUN_PREFIX_BYTES + 32];
	int error;

	(void)snprintf(command, sizeof(command),
		       kept ? "s:%s_kept u64 kept" : "-:synthetic/%s_kept", prefix);
	error = kept ? control_append(control, &path, command)
		     : control_take_back(control, &path, command, 0);
	return !error || control_failed(control, "write to", &path, error, diag);
}
