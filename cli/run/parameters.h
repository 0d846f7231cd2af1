/* cli/run/parameters.h - what --set gives. */
#ifndef CLI_RUN_PARAMETERS_H
#define CLI_RUN_PARAMETERS_H

#include "cli/options.h"

enum outcome parameters_give(const struct options *options, struct histql *session);

/* Refuses a --set that the loaded text does not use, which is most likely misspelt. */
enum outcome parameters_check(const struct options *options, const struct histql *session);

#endif
