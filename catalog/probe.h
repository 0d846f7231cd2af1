/* catalog/probe.h - functions as tables. */
#ifndef CATALOG_PROBE_H
#define CATALOG_PROBE_H

#include "base/value.h"
#include "catalog/catalog.h"

enum {
	PROBE_SITES = 256,
	PROBE_ARGUMENTS = 6,
	PROBE_PARTS = 4,
	/* No object lies this near to address 0, on either side: NULL and error pointers do. */
	PROBE_BAD_POINTERS = 4096,
};

struct probe_path;

/*
 * A value that a probe can read. All sites of an event share each field's type, so where the
 * functions disagree, the value is the sum of several `parts`, of which each site fills one and
 * leaves the others 0. Text has one part. The result of a void function has none, and is NULL.
 *
 * The kernel leaves an old value in a field that it could not read. So the value is NULL unless
 * each of the `guards`, the pointers on the way to it, is at least PROBE_BAD_POINTERS and less
 * than the top of the address space less PROBE_BAD_POINTERS.
 *
 * Where a good pointer may still lead to a page that is not in memory, the value is also NULL
 * wherever `read_test` is.
 *
 * Parts and guards are read as READ_FIELD. They need not be among the event's `fields`.
 */
struct probe_column {
	const char *name;     /* as SQL spells it: arg1, retval, file->f_inode */
	const char *declared; /* the C type */
	enum type type;	      /* signed, unsigned or text */
	enum kind kind;
	const struct symbols *symbols;
	bool in_star;  /* `*` shows it */
	bool is_weak;  /* any other column of its name wins */
	bool is_split; /* it takes two registers, and only one is read */
	const struct field *parts[PROBE_PARTS];
	size_t part_count;
	const struct field *guards[FETCH_DEPTH];
	size_t guard_count;
	const struct field *read_test; /* text; or NULL */
	unsigned signed_size; /* if not 0, the value is so many of the part's low bytes, signed */
	unsigned stride;      /* of a pointer that a CAST made: the size of what it points to */
	const struct probe_path
		*path; /* for the catalog's own use; NULL if nothing can be derived */
};

struct probe {
	/* Of its `fields`, SQL sees only the common_ ones. `func` is `sites`[n].function. */
	const struct event *event;
	const struct field *site; /* n; NULL where there is one site */
	/* The named arguments, then arg1 to arg6; or on return, retval alone. */
	LIST(const struct probe_column *) columns;
	const char *const *signatures; /* for each site, its C declaration or NULL */
	const char *note;	       /* for whoever uses it; or NULL */
};

/* A C type as SQL spells it. */
struct type_name {
	const char *base; /* "u32" or "struct sock" */
	unsigned stars;
};

/* One operation on a pointer, an array or a structure. */
struct probe_step {
	enum {
		STEP_MEMBER,	/* x->`member` and x.`member` */
		STEP_ELEMENT,	/* x[`number`] */
		STEP_CAST,	/* CAST(x AS `type`), which is a pointer */
		STEP_ADD_BYTES, /* x + `number` */
		STEP_ADD_ELEMENTS,
	} kind;
	const char *member;
	int32_t number;
	struct type_name type;
};

struct probe_request {
	enum event_class class; /* EVENT_KPROBE to EVENT_URETPROBE */
	const char *file;	/* NULL for the kernel */
	const char *functions;	/* a name or a glob; in the kernel also MODULE:GLOB */
	bool is_static;		/* `functions` are PROVIDER:NAME of the file's static probes */
};

struct probe_function {
	const char *name;
	const char *module;    /* "" for the kernel itself, or for a program */
	const char *signature; /* its C declaration, or NULL */
	bool is_namesake;      /* another function has its name, so it gets no signature */
};

struct probe_functions {
	struct probe_function *items;
	size_t count, capacity;
};

struct type_member {
	const char *name, *declared;
	uint64_t bit_offset, size;
	unsigned bit_width; /* of a bit field; else 0 */
	struct value value; /* of an enum's member, which has only this and its name */
};

struct type_members {
	struct type_member *items;
	size_t count, capacity;
};

/* What stands behind the functions below. */
struct probe_ops {
	const struct probe *(*find)(struct catalog *catalog, const struct probe_request *request,
				    struct diag *diag);
	const struct probe_column *(*step)(struct catalog *catalog,
					   const struct probe_column *column,
					   const struct probe_step *step, struct diag *diag);
	const struct probe_column *(*field)(struct catalog *catalog, const struct event *event,
					    const struct field *field, struct diag *diag);
	const struct probe_column *(*variable)(struct catalog *catalog, const struct event *event,
					       const char *name, struct type_name *type,
					       struct diag *diag);
	const struct probe_column *(*text)(struct catalog *catalog,
					   const struct probe_column *column, bool from_user,
					   struct diag *diag);
	const struct probe_column *(*address)(struct catalog *catalog,
					      const struct probe_column *column, struct diag *diag);
	bool (*list)(struct catalog *catalog, const struct probe_request *request,
		     bool with_signatures, struct probe_functions *functions, struct diag *diag);
	bool (*describe)(struct catalog *catalog, const char *name, struct type_members *members,
			 struct diag *diag);
};

/*
 * Results live as long as the catalog, and asking again gives the same pointer. A failure returns
 * NULL and fills `diag`, with no span. What a glob skips becomes a note. The entry and the return
 * probe of one request have the same sites in the same order.
 */
const struct probe *catalog_find_probe(struct catalog *catalog, const struct probe_request *request,
				       struct diag *diag);

const struct probe_column *catalog_probe_step(struct catalog *catalog,
					      const struct probe_column *column,
					      const struct probe_step *step, struct diag *diag);

/* An integer field of an event that is no probe, as the start of such steps. */
const struct probe_column *catalog_probe_field(struct catalog *catalog, const struct event *event,
					       const struct field *field, struct diag *diag);

/*
 * The kernel's variable `name` as it is at `event`. If the kernel does not tell its type, it has
 * `type`, whose `base` may be NULL. Having used that, the call makes it NULL.
 */
const struct probe_column *catalog_probe_variable(struct catalog *catalog,
						  const struct event *event, const char *name,
						  struct type_name *type, struct diag *diag);

/* str(`column`) or user_str(`column`). A column that is text already is fine. */
const struct probe_column *catalog_probe_text(struct catalog *catalog,
					      const struct probe_column *column, bool from_user,
					      struct diag *diag);

/* The IP address in `column`. Its parts are no sum: they are one word for IPv4, or two for IPv6. */
const struct probe_column *catalog_probe_address(struct catalog *catalog,
						 const struct probe_column *column,
						 struct diag *diag);

/* What these two give is valid only until the next call of the catalog. */

/* All that match the request and can be probed, sorted by name. There may be none. */
bool catalog_list_functions(struct catalog *catalog, const struct probe_request *request,
			    bool with_signatures, struct probe_functions *functions,
			    struct diag *diag);

/* The members of "struct file", "union x" or "enum y", of the kernel or of a module. */
bool catalog_describe_type(struct catalog *catalog, const char *name, struct type_members *members,
			   struct diag *diag);

#endif
