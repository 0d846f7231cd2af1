/* catalog/syscalls.c - system calls by number and by name. */
#include <asm/unistd.h>
#include <fnmatch.h>
#include <string.h>

#include "catalog/catalog.h"

#if defined(__x86_64__) && defined(__LP64__)
#define NATIVE_MACHINES "x86_64"
#elif defined(__i386__)
#define NATIVE_MACHINES "i[3-6]86"
#elif defined(__aarch64__)
#define NATIVE_MACHINES "aarch64*"
#elif defined(__arm__)
#define NATIVE_MACHINES "armv[4-7]*"
#elif defined(__powerpc64__)
#define NATIVE_MACHINES "ppc64*"
#elif defined(__s390x__)
#define NATIVE_MACHINES "s390x"
#elif defined(__riscv) && defined(__LP64__)
#define NATIVE_MACHINES "riscv64"
#elif defined(__loongarch64)
#define NATIVE_MACHINES "loongarch64"
#else
#define NATIVE_MACHINES "none"
#endif

/* Some architectures have two names for one number, and new headers repeat the list below. */
#pragma GCC diagnostic ignored "-Woverride-init"

static const char *const native_names[] = {
#if __NR_pidfd_send_signal == 424
	/* Calls that may be newer than the headers. These numbers are the same everywhere. */
	[451] = "cachestat",	     [452] = "fchmodat2",	 [453] = "map_shadow_stack",
	[454] = "futex_wake",	     [455] = "futex_wait",	 [456] = "futex_requeue",
	[457] = "statmount",	     [458] = "listmount",	 [459] = "lsm_get_self_attr",
	[460] = "lsm_set_self_attr", [461] = "lsm_list_modules", [462] = "mseal",
#endif
#include "catalog/syscall-list.inc"
};

static const struct {
	const char *call, *event;
} renamed[] = {
	{ "stat", "newstat" },	 { "lstat", "newlstat" }, { "fstat", "newfstat" },
	{ "uname", "newuname" }, { "umount2", "umount" }, { "sendfile", "sendfile64" },
};

bool machine_is_native(const char *machine)
{
	return !fnmatch(NATIVE_MACHINES, machine, 0);
}

static size_t syscall_count(const struct catalog *catalog)
{
	return catalog->syscalls ? catalog->syscalls->count : ARRAY_SIZE(native_names);
}

const char *catalog_syscall_name(const struct catalog *catalog, int64_t id)
{
	if (id < 0 || (uint64_t)id >= syscall_count(catalog))
		return NULL;
	return catalog->syscalls ? catalog->syscalls->names[id] : native_names[id];
}

int64_t catalog_syscall_id(const struct catalog *catalog, struct text name)
{
	for (int64_t id = 0; id < (int64_t)syscall_count(catalog); id++) {
		const char *known = catalog_syscall_name(catalog, id);

		if (known && name.length && *known == *name.bytes && strlen(known) == name.length &&
		    !memcmp(known, name.bytes, name.length))
			return id;
	}
	return -1;
}

const char *catalog_syscall_event(const struct catalog *catalog, int64_t id)
{
	const char *name = catalog_syscall_name(catalog, id);

	if (!name)
		return NULL;
	if (catalog->syscalls)
		return catalog->syscalls->events[id];
	/* On 32-bit machines, the event of a call's name often belongs to another number. */
	if (sizeof(long) < sizeof(uint64_t))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(renamed); i++) {
		if (!strcmp(renamed[i].call, name))
			return renamed[i].event;
		/* s390x has both umount and umount2, and the first one's name is the second's
		 * event. */
		if (!strcmp(renamed[i].event, name))
			return NULL;
	}
	return name;
}
