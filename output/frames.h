/* output/frames.h - a stack's frames as a flame graph has them. */
#ifndef OUTPUT_FRAMES_H
#define OUTPUT_FRAMES_H

#include "base/buffer.h"

/* For a row with no frame at all: a kernel thread has no user stack, and user code no other. */
#define NO_STACK "[no stack]"

/* Takes the last line off a stack that is not empty. */
struct text take_outermost(struct text *stack);

/*
 * "name+0x1f/0x80 [module]" is the frame "name [module]", and "name+0x1f/0x80 (file)" is "name".
 * "file+0x1234" has nothing else to go by, and stays.
 */
void put_frame(struct buffer *out, struct text frame);

#endif
