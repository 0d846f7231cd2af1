#include "source/record.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <string.h>

enum {
	LOCATOR_BYTES = 4, /* a dynamic field's length in the high half, its offset in the low */
	IPV4_BYTES = 4,
	IPV6_BYTES = 16,
	SOCKET_BYTES = 28, /* a sockaddr_in6, which may hold a sockaddr_in */
	SOCKET_IPV4_AT = 4,
	SOCKET_IPV6_AT = 8,
};

struct extent {
	size_t offset, size;
};

static inline bool inside(const struct record *record, size_t offset, size_t size)
{
	return offset <= record->size && size <= record->size - offset;
}

static inline bool load(const struct record *record, size_t offset, unsigned size, uint64_t *bits)
{
	uint16_t half;
	uint32_t word;

	if (!inside(record, offset, size))
		return false;
	switch (size) {
	case sizeof(uint8_t):
		*bits = record->bytes[offset];
		return true;
	case sizeof(half):
		memcpy(&half, record->bytes + offset, sizeof(half));
		*bits = record->swapped ? __builtin_bswap16(half) : half;
		return true;
	case sizeof(word):
		memcpy(&word, record->bytes + offset, sizeof(word));
		*bits = record->swapped ? __builtin_bswap32(word) : word;
		return true;
	case sizeof(*bits):
		memcpy(bits, record->bytes + offset, sizeof(*bits));
		if (record->swapped)
			*bits = __builtin_bswap64(*bits);
		return true;
	default:
		return false;
	}
}

/* Where the bytes of a text or an array lie. */
static bool locate(const struct record *record, const struct field *field, struct extent *extent)
{
	uint64_t locator;

	*extent = (struct extent){ field->offset, field->size };
	if (field->layout == LAYOUT_DYNAMIC_TEXT || field->layout == LAYOUT_DYNAMIC_ARRAY) {
		if (!load(record, field->offset, LOCATOR_BYTES, &locator))
			return false;
		*extent = (struct extent){ locator & UINT16_MAX, locator >> 16 };
		if (field->is_relative)
			extent->offset += field->offset + LOCATOR_BYTES;
		if (!extent->size)
			extent->offset = 0;
	} else if (!field->size && field->offset <= record->size) {
		extent->size = record->size - field->offset;
	}
	return inside(record, extent->offset, extent->size);
}

bool record_integer(const struct record *record, const struct field *field, bool as_stored,
		    uint64_t *bits)
{
	if (!load(record, field->offset, field->size, bits))
		return false;
	*bits = as_stored ? bits_narrow(*bits, field->size, field->stored_signed)
			  : bits_narrow(*bits, field->value_size, field->is_signed);
	return true;
}

/* A string that was not read takes no room, so the next begins in the same place. */
static bool covers_next_text(const struct record *record, const struct field *field)
{
	uint64_t own, next;

	return field->next_text && load(record, field->offset, LOCATOR_BYTES, &own) &&
	       load(record, field->next_text->offset, LOCATOR_BYTES, &next) &&
	       (uint16_t)own == (uint16_t)next;
}

bool record_text(const struct record *record, const struct field *field, struct value *text)
{
	struct extent extent;
	const char *bytes;
	size_t length;

	if (!locate(record, field, &extent))
		return false;
	if (field->fetches && field->fetches->tests_read && !extent.size) {
		*text = value_text("", 0);
		return true;
	}
	/* Even an empty string has its NUL. */
	if (field->layout == LAYOUT_DYNAMIC_TEXT &&
	    (!extent.size || covers_next_text(record, field))) {
		*text = VALUE_NULL;
		return true;
	}
	bytes = (const char *)record->bytes + extent.offset;
	length = strnlen(bytes, extent.size);
	/* A probe that fails on its way to a string leaves the field covering those after it. */
	if (field->fetches && field->layout == LAYOUT_DYNAMIC_TEXT && length + 1 < extent.size) {
		*text = VALUE_NULL;
		return true;
	}
	if (field->layout == LAYOUT_TRAILING_TEXT && length && bytes[length - 1] == '\n')
		length--;
	*text = value_text(bytes, length);
	return true;
}

bool record_element(const struct record *record, const struct field *field, size_t index,
		    struct value *element)
{
	unsigned size = field->element_size;
	struct extent extent;
	uint64_t bits;

	if (!size || !locate(record, field, &extent))
		return false;
	*element = VALUE_NULL;
	if (index >= extent.size / size)
		return true;
	if (!load(record, extent.offset + index * size, size, &bits))
		return false;
	*element = value_integer(field->is_signed ? TYPE_SIGNED : TYPE_UNSIGNED,
				 bits_narrow(bits, size, field->is_signed));
	return true;
}

static bool add_address(const struct record *record, struct extent extent, struct buffer *out)
{
	char text[INET6_ADDRSTRLEN];
	uint64_t family = extent.size == IPV4_BYTES ? AF_INET : AF_INET6;

	if (extent.size == SOCKET_BYTES) {
		if (!load(record, extent.offset, sizeof(sa_family_t), &family))
			return false;
		extent.offset += family == AF_INET ? SOCKET_IPV4_AT : SOCKET_IPV6_AT;
	} else if (extent.size != IPV4_BYTES && extent.size != IPV6_BYTES) {
		return false;
	}
	if (!inet_ntop((int)family, record->bytes + extent.offset, text, sizeof(text)))
		return false;
	buffer_puts(out, text);
	return true;
}

bool record_array(const struct record *record, const struct field *field, struct buffer *out)
{
	struct extent extent;
	struct value element;

	if (!locate(record, field, &extent))
		return false;
	if (field->kind == KIND_IP_ADDRESS && add_address(record, extent, out))
		return true;
	buffer_putc(out, '{');
	for (size_t i = 0;; i++) {
		if (!record_element(record, field, i, &element))
			return false;
		if (element.type == TYPE_NULL)
			break;
		if (i)
			buffer_putc(out, ',');
		if (element.type == TYPE_SIGNED)
			buffer_printf(out, "%" PRId64, element.integer);
		else
			buffer_printf(out, "%" PRIu64, element.bits);
	}
	buffer_putc(out, '}');
	return true;
}
