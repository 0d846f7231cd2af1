/* trim_btf FULL_SCHEMA SMALL_SCHEMA MODULE - copies the types of the small schema's functions. */
#include <bpf/btf.h>
#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	POINTERS = 2 /* behind more than these, a structure keeps only its name */
};

struct trimming {
	const struct btf *from;
	struct btf *to;
	int *reach; /* by old id: 1 + the pointers that may still be followed; 0 if it is not kept
		     */
	__u32 *ids; /* the new one for each old one */
};

/* Where the type keeps its nth reference to another, or NULL after the last. */
static __u32 *reference(const struct btf_type *type, unsigned n)
{
	if (btf_is_composite(type))
		return n < btf_vlen(type) ? &btf_members(type)[n].type : NULL;
	if (btf_is_array(type))
		return n > 1 ? NULL : n ? &btf_array(type)->index_type : &btf_array(type)->type;
	if (n && btf_is_func_proto(type))
		return n <= btf_vlen(type) ? &btf_params(type)[n - 1].type : NULL;
	if (n || btf_is_int(type) || btf_is_any_enum(type) || btf_is_fwd(type) ||
	    btf_is_float(type))
		return NULL;
	return (__u32 *)&type->type;
}

static void keep(struct trimming *trimming, __u32 id, int reach)
{
	const struct btf_type *type = btf__type_by_id(trimming->from, id);

	if (!id || trimming->reach[id] >= reach)
		return;
	trimming->reach[id] = reach;
	if (reach == 1 && btf_is_composite(type))
		return;
	for (unsigned n = 0; reference(type, n); n++)
		keep(trimming, *reference(type, n), reach - (reach > 1 && btf_is_ptr(type)));
}

static void copy_kept(struct trimming *trimming)
{
	__u32 first = btf__type_cnt(trimming->to);

	for (__u32 id = 1; id < btf__type_cnt(trimming->from); id++) {
		const struct btf_type *type = btf__type_by_id(trimming->from, id);
		const char *name = btf__name_by_offset(trimming->from, type->name_off);

		if (trimming->reach[id] == 1 && btf_is_composite(type))
			trimming->ids[id] = btf__add_fwd(trimming->to, name[0] ? name : "unnamed",
							 BTF_FWD_STRUCT);
		else if (trimming->reach[id])
			trimming->ids[id] = btf__add_type(trimming->to, trimming->from, type);
	}
	for (__u32 id = first; id < btf__type_cnt(trimming->to); id++) {
		const struct btf_type *type = btf__type_by_id(trimming->to, id);

		for (unsigned n = 0; reference(type, n); n++)
			*reference(type, n) = trimming->ids[*reference(type, n)];
	}
}

static FILE *open_in(const char *directory, const char *prefix, const char *name, const char *mode)
{
	char path[PATH_MAX];
	FILE *file;

	(void)snprintf(path, sizeof(path), "%s/%s%s", directory, prefix, name);
	file = fopen(path, mode);
	if (!file)
		err(1, "%s", path);
	return file;
}

static void trim(const struct btf *from, struct btf *to, const char *schema, const char *module)
{
	struct trimming trimming = { from, to, calloc(btf__type_cnt(from), sizeof(int)),
				     calloc(btf__type_cnt(from), sizeof(__u32)) };
	FILE *list = open_in(schema, "", "available_filter_functions", "r");
	FILE *out = open_in(schema, "btf/", module, "w");
	const void *bytes;
	char line[256];
	__u32 size;

	if (!to || !trimming.reach || !trimming.ids)
		errx(1, "out of memory");
	while (fgets(line, sizeof(line), list)) {
		bool is_own = !strchr(line, '[') == !btf__base_btf(from);
		int id = btf__find_by_name_kind(from, strtok(line, " \n"), BTF_KIND_FUNC);

		if (is_own && id > 0)
			keep(&trimming, (__u32)id, POINTERS + 2);
	}
	copy_kept(&trimming);
	bytes = btf__raw_data(to, &size);
	if (!bytes || fwrite(bytes, size, 1, out) != 1 || fclose(out) || fclose(list))
		err(1, "%s", module);
	free(trimming.reach);
	free(trimming.ids);
}

int main(int argc, char **argv)
{
	struct btf *kernel, *module, *small = btf__new_empty();
	char path[PATH_MAX];

	if (argc != 4)
		errx(2, "usage: trim_btf FULL_SCHEMA SMALL_SCHEMA MODULE");
	(void)snprintf(path, sizeof(path), "%s/btf/vmlinux", argv[1]);
	kernel = btf__parse_raw(path);
	(void)snprintf(path, sizeof(path), "%s/btf/%s", argv[1], argv[3]);
	module = kernel ? btf__parse_raw_split(path, kernel) : NULL;
	if (!module)
		err(1, "%s", path);
	trim(kernel, small, argv[2], "vmlinux");
	trim(module, btf__new_empty_split(small), argv[2], argv[3]);
	return 0;
}
