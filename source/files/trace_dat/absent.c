/* source/files/trace_dat/absent.c - stands in for the reader in a build without libtracecmd. */
#include "source/files/recording.h"
#include "source/files/trace_dat/contents.h"

static bool matches(struct text head)
{
	return text_skip(&head, TRACE_DAT_MAGIC);
}

static struct recording *refuse(const struct recording_input *input, struct diag *diag)
{
	diag_system(diag, "cannot read %s: this histql was built without libtracecmd", input->path);
	return NULL;
}

const struct recording_format trace_dat_format = { .matches = matches, .open = refuse };
