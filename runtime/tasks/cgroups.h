/* runtime/tasks/cgroups.h - the groups of the version 2 hierarchy, by path and by id. */
#ifndef RUNTIME_TASKS_CGROUPS_H
#define RUNTIME_TASKS_CGROUPS_H

#include "base/buffer.h"
#include "base/diag.h"
#include "executor/map.h"

enum {
	CGROUP_PATH_BYTES = 1023 /* the kernel's events cut a path here */
};

/* Tasks outlive their cgroup's directory, so it counts its references. */
struct cgroup {
	size_t references;
	bool in_scope;
	struct value path, container;
	char bytes[];
};

/* A zeroed one may be closed. */
struct cgroups {
	struct map by_id;
	struct buffer mount; /* of the whole hierarchy; empty if there is none */
	struct buffer scope; /* with no final slash, so the root's is empty */
};

/* `scope` is --cgroup as it was given, or NULL. */
bool cgroups_open(struct cgroups *cgroups, const char *scope, struct diag *diag);
void cgroups_close(struct cgroups *cgroups);

/* Calls that return false or NULL are out of memory. */

/* The caller has its one reference. */
struct cgroup *cgroup_new(const struct cgroups *cgroups, struct text path);

/* Makes `*holder` refer to `cgroup` instead. Either may be NULL. */
void cgroup_assign(struct cgroup **holder, struct cgroup *cgroup);

/* Learns the ids of those that exist. */
bool cgroups_list(struct cgroups *cgroups);
bool cgroups_add(struct cgroups *cgroups, uint64_t id, struct text path);
void cgroups_remove(struct cgroups *cgroups, uint64_t id);

/* NULL if it is not known. */
struct cgroup *cgroups_find(const struct cgroups *cgroups, uint64_t id);

#endif
