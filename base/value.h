/* base/value.h - one SQL value, its type, and what it stands for. */
#ifndef BASE_VALUE_H
#define BASE_VALUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The kernel keeps no more of a string that is a key or passes through a variable. */
enum {
	TEXT_KEY_BYTES = 255
};

/* A task's name, with its terminator. */
enum {
	TASK_NAME_BYTES = 16
};

enum type {
	TYPE_NULL,
	TYPE_SIGNED,
	TYPE_UNSIGNED,
	TYPE_REAL,
	TYPE_TEXT,
	TYPE_STACK, /* in `text`: frames as the kernel names them, innermost first, between '\n' */
	TYPE_HISTOGRAM,
};

/* Decides how a value is shown, and never what it is. */
enum kind {
	KIND_NUMBER,
	KIND_TIME,
	KIND_DURATION,
	KIND_POINTER,
	KIND_KERNEL_ADDRESS,
	KIND_SYSCALL,
	KIND_ENUM,
	KIND_DEVICE,
	KIND_IP_ADDRESS, /* text; or an integer whose lowest byte is the first of four */
	KIND_BYTES,
	KIND_TEXT,
	KIND_STACK,
};

/* Any bytes. No NUL follows them. */
struct text {
	const char *bytes;
	size_t length;
};

/* Holds `low` <= x <= `last`: the end of the highest bucket would not fit 64 bits. */
struct bucket {
	uint64_t low, last, count;
};

/* The buckets that are not empty, ascending. */
struct histogram {
	const struct bucket *buckets;
	size_t count;
	bool is_signed; /* how to read the bounds */
};

/* Owns nothing that it points to. */
struct value {
	enum type type;
	bool is_whole; /* text that no kernel table could hold, and so is not cut to match one */
	union {
		uint64_t bits; /* both integer types */
		int64_t integer;
		double real;
		struct text text;
		const struct histogram *histogram;
	};
};

#define VALUE_NULL ((struct value){ .type = TYPE_NULL })

static inline bool type_is_integer(enum type type)
{
	return type == TYPE_SIGNED || type == TYPE_UNSIGNED;
}

static inline struct value value_integer(enum type type, uint64_t bits)
{
	return (struct value){ .type = type, .bits = bits };
}

static inline struct value value_text(const char *bytes, size_t length)
{
	return (struct value){ .type = TYPE_TEXT, .text = { bytes, length } };
}

static inline bool value_is_negative(const struct value *value)
{
	return value->type == TYPE_SIGNED && value->integer < 0;
}

/* The low `size` bytes of `bits`, widened again. */
static inline uint64_t bits_narrow(uint64_t bits, unsigned size, bool is_signed)
{
	unsigned spare = 64 - 8 * size;

	return is_signed ? (uint64_t)((int64_t)(bits << spare) >> spare) : bits << spare >> spare;
}

/* NULL first, then numbers by their true value, then text by bytes. */
int value_compare(const struct value *a, const struct value *b);
double value_as_real(const struct value *number);

struct text text_of(const char *string);

/* Text as a group's key: cut at TEXT_KEY_BYTES, then without trailing spaces. */
struct text text_as_key(struct text text);

/* As DESCRIBE shows it. */
const char *kind_name(enum kind kind);

#endif
