/* source/symbols/demangle.h - C++ names as their source spells them. */
#ifndef SOURCE_SYMBOLS_DEMANGLE_H
#define SOURCE_SYMBOLS_DEMANGLE_H

#include "base/buffer.h"

enum {
	LONGEST_SYMBOL_NAME = 4096
};

/*
 * Adds `ns::f(int)` for `_ZN2ns1fEi`. Any other name is added as it is, and so is one that would be
 * longer than LONGEST_SYMBOL_NAME. Needs libelf's build option, like all that reads programs.
 */
void demangle(const char *name, struct buffer *out);

#endif
