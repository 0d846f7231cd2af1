/* source/files/recording_absent.c - takes the place of the reader in a build without libtracecmd.
 */
#include "source/files/recording.h"

struct recording *recording_open(const char *path, struct diag *diag)
{
	diag_system(diag, "cannot read %s: this histql was built without libtracecmd", path);
	return NULL;
}

/* No recording ever opens, so the rest is here only to be linked. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

void recording_close(struct recording *recording)
{
}

struct catalog *recording_catalog(struct recording *recording)
{
	return NULL;
}

bool recording_start(struct recording *recording, const struct subscription *subscriptions,
		     size_t count, struct losses *losses, struct diag *diag)
{
	return false;
}

enum recording_step recording_next(struct recording *recording, struct recorded *recorded,
				   struct diag *diag)
{
	return RECORDING_FAILED;
}

struct value recording_comm(struct recording *recording, int64_t pid)
{
	return VALUE_NULL;
}

uint64_t recording_first_time(const struct recording *recording)
{
	return 0;
}

uint64_t recording_time(const struct recording *recording)
{
	return 0;
}

double recording_progress(const struct recording *recording)
{
	return 0;
}

/* NOLINTEND(misc-unused-parameters) */
