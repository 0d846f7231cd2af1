/* cli/sqlhist.h - the command line of trace-cmd sqlhist. */
#ifndef CLI_SQLHIST_H
#define CLI_SQLHIST_H

#include "cli/message.h"

/* `argv`[0] is "sqlhist", or a path that ends so. */
enum outcome sqlhist_main(int argc, char **argv);

#endif
