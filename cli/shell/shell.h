/* cli/shell/shell.h - takes statements from a terminal until the user leaves. */
#ifndef CLI_SHELL_SHELL_H
#define CLI_SHELL_SHELL_H

#include "cli/job.h"

/* A statement that fails does not make the shell fail. */
enum outcome shell_run(struct job *job);

#endif
