/*
 * sql_peer NAME SQL COMMAND: installs a join with libtracefs's tracefs_sql(), as trace-cmd sqlhist
 * does, runs the shell command, and removes the join. Only for the benchmark's guest.
 */
#include <err.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <tracefs.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct tracefs_synth *join;
	struct tep_handle *formats;
	char *mistake = NULL;
	int status = 1;

	if (argc != 4 || !getenv("HISTQL_GUEST"))
		errx(2, "usage, in the guest: sql_peer NAME SQL COMMAND");
	formats = tracefs_local_events(NULL);
	join = formats ? tracefs_sql(formats, argv[1], argv[2], &mistake) : NULL;
	if (!join || tracefs_synth_create(join))
		errx(1, "cannot install the join: %s", mistake ? mistake : "the kernel refused it");
	if (!fork()) {
		execl("/bin/sh", "sh", "-c", argv[3], NULL);
		err(127, "sh");
	}
	wait(&status);
	return tracefs_synth_destroy(join) || status;
}
