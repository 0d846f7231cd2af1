/* cli/run/suitability.h - whether the format can show what the statements will give. */
#ifndef CLI_RUN_SUITABILITY_H
#define CLI_RUN_SUITABILITY_H

#include "cli/options.h"

/* For all that is loaded, before any of it runs. */
enum outcome suitability_check(struct histql *session, const struct options *options,
			       bool is_interactive);

#endif
