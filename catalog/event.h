/* catalog/event.h - an event and its fields, as plain data. */
#ifndef CATALOG_EVENT_H
#define CATALOG_EVENT_H

#include "base/arena.h"
#include "base/value.h"
#include "catalog/tracer.h"

/* How a field lies in a record. */
enum layout {
	LAYOUT_INTEGER,
	LAYOUT_CHARS,	      /* char[N] */
	LAYOUT_DYNAMIC_TEXT,  /* __data_loc or __rel_loc char[] */
	LAYOUT_TRAILING_TEXT, /* the rest of the record, whose final newline is not part of it */
	LAYOUT_ARRAY,	      /* of `size` / `element_size` integers */
	LAYOUT_DYNAMIC_ARRAY,
};

/* What a pointer leads to, where the column is that text and not the pointer. */
enum pointee {
	POINTEE_NONE,
	POINTEE_KERNEL_TEXT,
	POINTEE_USER_TEXT,
};

struct symbol {
	uint64_t value;
	const char *name;
};

/* The names of a print format's __print_symbolic() or __print_flags(), or of a C enum. */
struct symbols {
	const struct symbol *items;
	size_t count;
	const char *separator; /* between flags; NULL for an enum */
};

enum fetch_origin {
	FETCH_ARGUMENT, /* number `operand`, from 1 */
	FETCH_REGISTER, /* `name` */
	FETCH_STACK,	/* word number `operand`, from 0; the arguments that no register holds */
	FETCH_STACK_POINTER,
	FETCH_RETURN_VALUE,
	FETCH_CONSTANT,	 /* `operand` */
	FETCH_FIELD,	 /* `name`, of the event that an event probe is attached to */
	FETCH_TASK_NAME, /* spelled `name`, or comm if that is NULL */
	FETCH_TEXT,	 /* the constant `name` */
	FETCH_FAILURE,	 /* a pointer that cannot be read */
	FETCH_VARIABLE,	 /* the kernel's variable `name` */
};

enum {
	FETCH_DEPTH = 8
};

/* How a probe gets a field: from `origin`, then through memory once for each offset. */
struct fetch {
	enum fetch_origin origin;
	uint64_t operand;
	const char *name;
	int64_t offsets[FETCH_DEPTH];
	size_t depth;
	bool from_user;			/* the last read is of user memory */
	unsigned bit_width, bit_offset; /* of a bit field; else 0 */
	bool tests_read; /* its text means nothing, and is NULL if a read before the last failed */
};

struct field {
	const char *name;
	const char *declared; /* the C type, as the format or BTF spells it */
	enum layout layout;
	unsigned offset, size; /* a probe's fields have no offset until it is defined */
	unsigned element_size;
	bool is_relative;   /* __rel_loc */
	bool stored_signed; /* what triggers and filters take it for */

	/*
	 * The value is the low `value_size` bytes with this sign. These differ from the two above
	 * for a system call's arguments, which are all stored as unsigned longs. For an array they
	 * describe an element.
	 */
	unsigned value_size;
	bool is_signed;

	enum kind kind;
	enum pointee pointee;
	bool is_task;  /* a thread id, where 0 is the idle task of the event's CPU */
	bool is_split; /* it, or an argument before it, takes two registers and has one slot */
	bool is_foreign_text;	       /* a string that another tool's probe fetches, or fails to */
	const struct field *next_text; /* the next such string of its event, or NULL */
	const struct symbols *symbols;

	/* Of records that are made from text. */
	unsigned presence; /* the offset of a byte that is 0 where it is NULL; or 0 */
	bool is_real;	   /* its 8 bytes are a double */
	bool is_extra;	   /* it is no part of * */

	const struct fetch *fetches; /* one for each site of a probe; or an event probe's one */
};

enum event_class {
	EVENT_TRACEPOINT, /* also whatever somebody else defined */
	EVENT_SYSCALL,	  /* of `syscalls` or `raw_syscalls` */
	EVENT_SYNTHETIC,
	EVENT_MARKER, /* ftrace.print */
	EVENT_KPROBE,
	EVENT_KRETPROBE,
	EVENT_UPROBE,
	EVENT_URETPROBE,
	EVENT_EPROBE,
	EVENT_SAMPLE, /* profile() */
	EVENT_TRACER, /* a record of the system `ftrace`, which a tracer writes */
};

struct probe_site {
	const char *function; /* the value of `func` */
	const char *location; /* [MODULE:]SYMBOL, 0xADDRESS, PATH:0xOFFSET, or SYSTEM.EVENT */
	const char *file;     /* PATH before its links were followed; else NULL */
};

struct event {
	const char *system, *name; /* a probe has no system, and a name only for messages */
	enum event_class class;
	int id;				   /* common_type; a probe has none until it is defined */
	LIST(const struct field *) fields; /* the four common_ ones come first */
	LIST(struct probe_site) sites;
	const struct event *stands_for; /* a probe that has the fields of this event; or NULL */
	unsigned hz;			/* of samples, on each CPU */
	bool lacks_time, lacks_cpu;	/* its file was recorded without them */
	const struct tracer *tracer;	/* that must run for the event to come; or NULL */
};

/* Whether it is for histql to define. */
static inline bool event_is_probe(const struct event *event)
{
	switch (event->class) {
	case EVENT_KPROBE:
	case EVENT_KRETPROBE:
	case EVENT_UPROBE:
	case EVENT_URETPROBE:
	case EVENT_EPROBE:
		return true;
	case EVENT_TRACEPOINT:
	case EVENT_SYSCALL:
	case EVENT_SYNTHETIC:
	case EVENT_MARKER:
	case EVENT_SAMPLE:
	case EVENT_TRACER:
		break;
	}
	return false;
}

/* Whether queries leave out those that histql fires itself. */
static inline bool event_hides_own(const struct event *event)
{
	return event->class == EVENT_SYSCALL || event_is_probe(event);
}

/* Whether it is in no record of `event`, so that an event probe must fetch it. */
static inline bool field_needs_probe(const struct event *event, const struct field *field)
{
	return field && field->fetches && !event_is_probe(event);
}

static inline bool field_is_array(const struct field *field)
{
	return field->layout == LAYOUT_ARRAY || field->layout == LAYOUT_DYNAMIC_ARRAY;
}

/* Whether it is a probe's whole stack pointer. */
static inline bool field_is_frame(const struct field *field)
{
	return field->fetches && field->fetches->origin == FETCH_STACK_POINTER &&
	       !field->fetches->bit_width && !field->fetches->depth &&
	       field->size >= sizeof(uint32_t);
}

/* The field of exactly this name, or NULL. */
const struct field *event_field(const struct event *event, const char *name);

/* Whether it has TRAIT_TASK_ONLY. */
bool event_is_task_only(const struct event *event);

#endif
