/* Another tool's option of the function tracer, in a folder that stands in for tracefs. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/tracefs/tracer_settings.h"
#include "tests/tap.h"

#define OPTION "options/func_stack_trace"

static bool is_accepted(const struct control *control, const char *tracer)
{
	const struct program program = { .tracer.name = tracer, .traced_functions = 1 };
	struct diag diag = { 0 };
	bool accepted = tracer_settings_check(control, &program, &diag);

	diag_clear(&diag);
	return accepted;
}

int main(void)
{
	char folder[] = "/tmp/histql-settings-XXXXXX";
	struct control control = { .root = folder };
	int option;

	control.directory = mkdtemp(folder) ? open(folder, O_RDONLY | O_DIRECTORY) : -1;
	if (control.directory < 0 || mkdirat(control.directory, "options", 0700))
		return EXIT_FAILURE;
	option = openat(control.directory, OPTION, O_WRONLY | O_CREAT, 0600);
	if (option < 0)
		return EXIT_FAILURE;
	tap_ok(pwrite(option, "0\n", 2, 0) == 2 && is_accepted(&control, "function"),
	       "the default is accepted");
	tap_ok(pwrite(option, "1\n", 2, 0) == 2 && !is_accepted(&control, "function"),
	       "a stack for each function is refused");
	tap_ok(is_accepted(&control, "function_graph"), "but not for the graph tracer");
	close(option);
	(void)unlinkat(control.directory, OPTION, 0);
	(void)unlinkat(control.directory, "options", AT_REMOVEDIR);
	close(control.directory);
	(void)rmdir(folder);
	return tap_done();
}
