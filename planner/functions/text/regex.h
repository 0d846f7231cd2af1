/*
 * planner/functions/text/regex.h - POSIX extended regular expressions over bytes, with \d and \D.
 *
 * The C library matches. What it would silently misread (*?, \n as n), or take exponential time or
 * memory for (back-references, nested counts), is translated or refused first.
 */
#ifndef PLANNER_FUNCTIONS_TEXT_REGEX_H
#define PLANNER_FUNCTIONS_TEXT_REGEX_H

struct regex;

/* Of a `struct call`'s. It may be NULL. */
void regex_free(struct regex *regex);

#endif
