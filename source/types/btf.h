/* source/types/btf.h - what the files that read BTF share. */
#ifndef SOURCE_TYPES_BTF_H
#define SOURCE_TYPES_BTF_H

#include <bpf/btf.h>

#include "source/types/types.h"

enum {
	DEEPEST_TYPE = 32 /* a saved file may be damaged, and have cycles */
};

/* A list of BTF files. vmlinux is last, and so freed last: the modules' files refer to it. */
struct type_file {
	struct type_file *next;
	const char *module;
	struct btf *btf; /* NULL if there is none */
};

/* NULL if it has none. `module` is "" for the kernel itself. */
struct btf *types_load(struct machine *machine, const char *module);

/* "struct ", "union ", "enum " or "". */
const char *types_keyword(const struct btf_type *own);

/* With a blank after it, unless it ends in a star. */
void types_add_spelling(struct c_type type, int depth, struct buffer *out);

static inline const struct btf_type *entry(struct c_type type)
{
	const struct btf_type *found = btf__type_by_id(type.btf, type.id);

	return found ? found : btf__type_by_id(type.btf, 0);
}

static inline struct c_type related(struct c_type type, uint32_t id)
{
	return (struct c_type){ type.btf, id };
}

static inline const char *text_at(struct c_type type, uint32_t offset)
{
	const char *text = btf__name_by_offset(type.btf, offset);

	return text ? text : "";
}

static inline const char *name_of(struct c_type type)
{
	return text_at(type, entry(type)->name_off);
}

/* Without typedefs and qualifiers. */
static inline struct c_type bare(struct c_type type)
{
	for (int depth = 0; depth < DEEPEST_TYPE; depth++) {
		if (!btf_is_mod(entry(type)) && !btf_is_typedef(entry(type)))
			break;
		type.id = entry(type)->type;
	}
	return type;
}

/* A module's file also holds all of the kernel's types, which may have the same names. */
static inline uint32_t first_own_id(const struct btf *btf)
{
	const struct btf *base = btf__base_btf(btf);

	return base ? btf__type_cnt(base) : 1;
}

static inline void drop_blank(struct buffer *out)
{
	if (out->length && out->bytes[out->length - 1] == ' ')
		out->length--;
}

#endif
