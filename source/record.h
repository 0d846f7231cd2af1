/* source/record.h - reads values out of one binary record, from a ring or from a recording. */
#ifndef SOURCE_RECORD_H
#define SOURCE_RECORD_H

#include "base/buffer.h"
#include "catalog/event.h"

struct record {
	const unsigned char *bytes;
	size_t size;
	bool swapped; /* its byte order is not this machine's */
};

/* Each returns false if the field does not lie inside the record, and never reads outside it. */

/* By the field's `value_size` and `is_signed`, or with `as_stored` by its storage. */
bool record_integer(const struct record *record, const struct field *field, bool as_stored,
		    uint64_t *bits);

/* Points into the record. NULL for a string that a probe could not read. */
bool record_text(const struct record *record, const struct field *field, struct value *text);

/* NULL past the array's end. */
bool record_element(const struct record *record, const struct field *field, size_t index,
		    struct value *element);

/* Adds the array as text: an IP address if that is its kind, or else {1,2,3}. */
bool record_array(const struct record *record, const struct field *field, struct buffer *out);

#endif
