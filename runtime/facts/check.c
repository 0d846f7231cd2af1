#include "runtime/facts/check.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "runtime/facts/cache.h"
#include "runtime/facts/experiments.h"
#include "runtime/run.h"
#include "runtime/tracefs/install.h"

static bool add(struct findings *findings, struct finding finding, bool can_try, bool is_present)
{
	finding.truth = can_try ? truth_of(is_present) : TRUTH_UNKNOWN;
	findings->items[findings->count++] = finding;
	return finding.truth == TRUTH_YES;
}

/* The first bytes of a file, or nothing. */
static struct text peek(const char *path, char *bytes, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? 0 : read(fd, bytes, size);

	file_close(&fd);
	return (struct text){ bytes, length < 0 ? 0 : (size_t)length };
}

static bool is_locked_down(void)
{
	char bytes[128];

	return text_contains(peek("/sys/kernel/security/lockdown", bytes, sizeof(bytes)),
			     "[confidentiality]");
}

/* Hidden addresses all read as zero; true ones do so only for the first few symbols. */
static bool shows_addresses(void)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	bool found = false;
	char line[1024];

	for (int i = 0; symbols && i < 100 && !found && fgets(line, sizeof(line), symbols); i++)
		found = line[strspn(line, "0")] != ' ';
	if (symbols)
		(void)fclose(symbols);
	return found;
}

static void add_surroundings(struct findings *findings, const char *tracefs, bool can_try)
{
	add(findings,
	    (struct finding){ .name = "BTF",
			      .purpose = "probes' arguments by name and type",
			      .remedy = "Use a kernel that is built with CONFIG_DEBUG_INFO_BTF." },
	    true, !access("/sys/kernel/btf/vmlinux", R_OK));
	add(findings,
	    (struct finding){
		    .name = "kernel symbols",
		    .purpose = "sym(), and stacks in the user engine",
		    .remedy = "Run as root, with the sysctl kernel.kptr_restrict below 2." },
	    true, shows_addresses());
	add(findings,
	    (struct finding){ .name = "following tasks",
			      .purpose = "a cheap comm in the user engine",
			      .remedy = "Run in the initial PID namespace, on a kernel whose "
					"task_rename event has a pid." },
	    can_try, can_try && run_can_follow_names(tracefs));
}

static bool may_trace(const char *tracefs, struct diag *diag)
{
	char prefix[RUN_PREFIX_BYTES];
	struct program program = { .prefix = prefix };
	struct control control = { 0 };
	struct installation owner = { .control = &control, .program = &program };
	struct diag ignored = { 0 };
	bool may = run_new_prefix(prefix, diag) && control_open(&control, tracefs, &ignored) &&
		   install_claim(&owner, &ignored);

	install_remove(&owner, diag);
	control_close(&control);
	return may;
}

static void add_fact(struct findings *findings, enum fact fact, enum truth truth)
{
	const struct fact_info *info = fact_info(fact);

	if (!info->is_alternative)
		findings->items[findings->count++] =
			(struct finding){ info->title, info->purpose, info->remedy, truth,
					  info->is_essential };
	else if (truth == TRUTH_YES)
		findings->items[findings->count - 1].truth = truth;
}

bool check_kernel(const char *tracefs, const struct facts *forced, struct findings *findings,
		  struct diag *diag)
{
	bool can_try;

	findings->count = 0;
	can_try = add(findings,
		      (struct finding){
			      .name = "tracefs",
			      .purpose = "every live query",
			      .remedy = "Mount it: mount -t tracefs tracefs /sys/kernel/tracing",
			      .is_essential = true },
		      true, tracefs != NULL);
	can_try &=
		add(findings,
		    (struct finding){ .name = "no lockdown",
				      .purpose = "every live query",
				      .remedy = "Boot with lockdown=integrity or without lockdown.",
				      .is_essential = true },
		    true, !is_locked_down());
	can_try = add(findings,
		      (struct finding){ .name = "permission to trace",
					.purpose = "every live query",
					.remedy = "Run as root, with tracefs mounted for writing.",
					.is_essential = true },
		      can_try, can_try && may_trace(tracefs, diag));
	for (enum fact fact = 0; fact < FACTS; fact++) {
		enum truth truth = forced->forced[fact];

		if (fact_info(fact)->method == HOLDS_NOWHERE)
			continue;
		if (truth == TRUTH_UNKNOWN && can_try) {
			truth = fact_try(tracefs, fact, diag);
			fact_cache_add(fact, truth);
		}
		add_fact(findings, fact, truth);
	}
	add_surroundings(findings, tracefs, can_try);
	return !diag->failure;
}
