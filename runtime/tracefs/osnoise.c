#include "runtime/tracefs/osnoise.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>

#define STEM "_osnoise_"

struct borrowing {
	struct installation *installation;
	const struct control *control;
	struct buffer contents;
	struct diag *diag;
};

static struct path path_of_setting(struct text name)
{
	struct path path;

	(void)snprintf(path.text, sizeof(path.text), OSNOISE "%.*s", (int)name.length, name.bytes);
	return path;
}

static int read_number(const struct control *control, const struct path *path, uint64_t *number)
{
	struct buffer contents = { 0 };
	int error = control_read(control, path, &contents);
	struct text rest = buffer_contents(&contents);

	if (!error && !text_take_number(&rest, number))
		error = EBADMSG;
	buffer_free(&contents);
	return error;
}

static bool is_in_use(const char *user, const char *name, struct diag *diag)
{
	diag_system(diag, "timerlat has one set of settings for the machine, and %s%s uses them",
		    user, name);
	return diag_hint(diag, "Try again once that has ended.");
}

/* Two runs that start together would not see each other's tracer. */
static bool lock(struct borrowing *borrowing)
{
	const struct path period = { OSNOISE TIMERLAT_PERIOD }, folder = { OSNOISE };
	struct installation *installation = borrowing->installation;

	if (!control_has(borrowing->control, &period) && errno == ENOENT) {
		diag_system(borrowing->diag,
			    "this kernel lacks the timerlat tracer (CONFIG_TIMERLAT_TRACER)");
		return diag_hint(borrowing->diag, "Real-time kernels have it, as Debian's -rt do.");
	}
	installation->osnoise_lock =
		openat(borrowing->control->directory, folder.text, O_RDONLY | O_CLOEXEC);
	installation->has_osnoise_lock = installation->osnoise_lock >= 0;
	if (installation->has_osnoise_lock && !flock(installation->osnoise_lock, LOCK_EX | LOCK_NB))
		return true;
	if (errno == EWOULDBLOCK)
		return is_in_use("another histql", "", borrowing->diag);
	return control_failed(borrowing->control, "lock", &folder, errno, borrowing->diag);
}

/* `instance` is NULL for the top level. */
static bool check_tracer(struct borrowing *borrowing, const char *instance)
{
	struct path path = path_in(instance, "current_tracer");
	int error = control_read(borrowing->control, &path, &borrowing->contents);
	const char *tracer = buffer_text(&borrowing->contents);

	if (error)
		return error == ENOENT || error == ENODEV ||
		       control_failed(borrowing->control, "read", &path, error, borrowing->diag);
	if (strcmp(tracer, "timerlat\n") != 0 && strcmp(tracer, "osnoise\n") != 0)
		return true;
	return instance ? is_in_use("the tracer of the instance ", instance, borrowing->diag)
			: is_in_use("the top-level tracer", "", borrowing->diag);
}

static bool check_tracers(struct borrowing *borrowing)
{
	const struct path all = { "instances" };
	struct buffer names = { 0 };
	int error = control_list_instances(borrowing->control, &names);
	bool ok = error ? control_failed(borrowing->control, "list", &all, error, borrowing->diag)
			: check_tracer(borrowing, NULL);
	char *rest = names.bytes;

	for (const char *name; ok && (name = next_line(&rest));)
		ok = check_tracer(borrowing, name);
	buffer_free(&names);
	return ok;
}

/* Kernels before 6.2 have no such option, and always start their threads. */
static bool check_workload(struct borrowing *borrowing)
{
	const struct path path = { OSNOISE "options" };

	if (control_read(borrowing->control, &path, &borrowing->contents) ||
	    !text_contains(buffer_contents(&borrowing->contents), "NO_OSNOISE_WORKLOAD"))
		return true;
	diag_system(borrowing->diag, "another tool has switched timerlat's threads off");
	return diag_hint(borrowing->diag, "If it has ended, run: echo OSNOISE_WORKLOAD >%s/%s",
			 borrowing->control->root, path.text);
}

/* They are the administrator's choice: a thread of such priority may be unwelcome on the rest. */
static bool note_cpus(struct borrowing *borrowing, unsigned cpus)
{
	const struct path path = { OSNOISE "cpus" };
	struct text rest;
	uint64_t last = 0;

	if (!control_fetch(borrowing->control, &path, &borrowing->contents, borrowing->diag))
		return false;
	rest = buffer_contents(&borrowing->contents);
	if (!text_skip(&rest, "0") || (text_skip(&rest, "-") && !text_take_number(&rest, &last)) ||
	    last + 1 < cpus)
		diag_note(borrowing->diag, "%s keeps timerlat to these CPUs: %.*s", path.text,
			  (int)strcspn(buffer_text(&borrowing->contents), "\n"),
			  buffer_text(&borrowing->contents));
	return true;
}

static bool change(struct borrowing *borrowing, const struct shared_setting *setting)
{
	const struct path definitions = { "dynamic_events" };
	struct path path = path_of_setting(text_of(setting->name));
	const struct control *control = borrowing->control;
	char line[sizeof(struct path)];
	uint64_t old = 0;
	int error = read_number(control, &path, &old);

	if (error)
		return control_failed(control, "read", &path, error, borrowing->diag);
	if (old == setting->value)
		return true;
	borrowing->installation->has_leftovers = true;
	(void)snprintf(line, sizeof(line), "s:%s" STEM "%" PRIu64 "_%" PRIu64 "_%s u64 unused",
		       borrowing->installation->program->prefix, old, setting->value,
		       setting->name);
	error = control_append(control, &definitions, line);
	if (error)
		return control_failed(control, "keep timerlat's settings in", &definitions, error,
				      borrowing->diag);
	(void)snprintf(line, sizeof(line), "%" PRIu64, setting->value);
	error = control_append(control, &path, line);
	return !error || control_failed(control, "write to", &path, error, borrowing->diag);
}

bool osnoise_borrow(struct installation *installation, unsigned cpus, struct diag *diag)
{
	struct borrowing borrowing = { installation, installation->control, .diag = diag };
	bool ok = lock(&borrowing) && check_tracers(&borrowing) && check_workload(&borrowing) &&
		  note_cpus(&borrowing, cpus);

	LIST_EACH(setting, installation->program->tracer.shared)
		ok = ok && change(&borrowing, setting);
	buffer_free(&borrowing.contents);
	return ok;
}

int osnoise_restore(const struct control *control, struct text name)
{
	uint64_t old, ours, now;
	char line[sizeof("18446744073709551615")];
	struct path path;

	if (!text_skip(&name, STEM) || !text_take_number(&name, &old) || !text_skip(&name, "_") ||
	    !text_take_number(&name, &ours) || !text_skip(&name, "_"))
		return 0;
	path = path_of_setting(name);
	if (!read_number(control, &path, &now) && now != ours)
		return 0;
	(void)snprintf(line, sizeof(line), "%" PRIu64, old);
	return control_take_back(control, &path, line, 0);
}
