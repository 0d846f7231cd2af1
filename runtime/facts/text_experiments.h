/* runtime/facts/text_experiments.h - the experiments on text, markers and stacks. */
#ifndef RUNTIME_FACTS_TEXT_EXPERIMENTS_H
#define RUNTIME_FACTS_TEXT_EXPERIMENTS_H

#include "runtime/facts/experiment.h"

bool text_keys_end(struct experiment *experiment);
bool common_comm_is_a_key(struct experiment *experiment);
bool markers_match_globs(struct experiment *experiment);
bool sentinels_show_failures(struct experiment *experiment);
bool unreadable_text_fails_filters(struct experiment *experiment);
bool stack_keys_are_deep(struct experiment *experiment);

#endif
