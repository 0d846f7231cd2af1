/* tests/sql/compiler.h - puts any bytes through the whole compiler, and aborts on a fault. */
#ifndef TESTS_SQL_COMPILER_H
#define TESTS_SQL_COMPILER_H

#include "catalog/catalog.h"

/* `setting` chooses the options. Returns the number of plans that were made. */
size_t compile_anything(struct catalog *catalog, struct text sql, uint16_t setting);

#endif
