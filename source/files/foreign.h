/* source/files/foreign.h - names the formats that histql does not read, and how to convert them. */
#ifndef SOURCE_FILES_FOREIGN_H
#define SOURCE_FILES_FOREIGN_H

#include "source/files/recording.h"

/* Each fills `diag`, and returns true, if it knows the format. */
bool foreign_by_magic(const struct recording_input *input, struct diag *diag);
bool foreign_directory(const char *path, struct diag *diag);

/* For a file in which no reader has found anything. Always fills `diag`, and returns false. */
bool foreign_refuse(const struct recording_input *input, struct diag *diag);

#endif
