/*
 * planner/functions/text/regex.h - POSIX extended regular expressions over bytes, with \d and \D.
 *
 * The C library matches. What it would silently misread (*?, \n as n), or take exponential time or
 * memory for (back-references, nested counts), is translated or refused first.
 */
#ifndef PLANNER_FUNCTIONS_TEXT_REGEX_H
#define PLANNER_FUNCTIONS_TEXT_REGEX_H

#include "base/value.h"

struct regex;

/* Compiling it takes time by the square of this. 0 if it is past a limit. */
size_t regex_size(struct text pattern);

/* Of a `struct call`'s. It may be NULL. */
void regex_free(struct regex *regex);

#endif
