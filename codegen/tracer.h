/* codegen/tracer.h - runs one of the kernel's tracers in the main instance. */
#ifndef CODEGEN_TRACER_H
#define CODEGEN_TRACER_H

#include "codegen/builder.h"

/*
 * Tables that ask for the same tracer share it, with the settings of them all: each may get records
 * that only another wanted. Two tracers are refused, as an instance runs one.
 */
void builder_tracer(struct builder *builder, const struct tracer *tracer, struct span span);

/* Adds the steps that set the tracer up. */
void tracer_install(struct builder *builder, const char *no_task);

#endif
