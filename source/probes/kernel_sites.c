/* source/probes/kernel_sites.c - finds kernel functions, and whether they can be probed. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "catalog/function_set.h"
#include "source/file.h"
#include "source/lookup.h"
#include "source/probes/sites.h"

/* What the kernel's lists say of one name. */
struct listing {
	const char *name;
	size_t symbols, functions, traceable;
	bool is_forbidden;
};

struct search {
	struct machine *machine;
	const struct kallsyms *kallsyms;
	const char *modules; /* a glob; NULL for the kernel and all its modules */
	const char *functions;
	LIST(const struct kernel_symbol *) found;
	LIST(struct listing) listings; /* sorted; of all that was found, and of its aliases */
	bool knows_traceable;
};

static bool is_function(const struct kernel_symbol *symbol)
{
	return symbol->is_code && !starts_with(symbol->name, "__pfx_");
}

static bool in_modules(const struct search *search, const struct kernel_symbol *symbol)
{
	return !search->modules ||
	       pattern_matches(search->modules, symbol->module[0] ? symbol->module : "vmlinux");
}

static const struct kernel_symbol *first_alias(const struct search *search,
					       const struct kernel_symbol *symbol)
{
	return kallsyms_find(search->kallsyms, symbol->address);
}

static bool is_alias(const struct search *search, const struct kernel_symbol *alias,
		     const struct kernel_symbol *symbol)
{
	return alias < search->kallsyms->items + search->kallsyms->count &&
	       alias->address == symbol->address;
}

static int compare_listings(const void *a, const void *b)
{
	return strcmp(((const struct listing *)a)->name, ((const struct listing *)b)->name);
}

static struct listing *listing_of(const struct search *search, const char *name)
{
	const struct listing wanted = { .name = name };

	if (!search->listings.items)
		return NULL;
	return bsearch(&wanted, search->listings.items, search->listings.count, sizeof(wanted),
		       compare_listings);
}

static void count_symbols(struct search *search)
{
	size_t count = 0;

	LIST_EACH(symbol, search->found)
		for (const struct kernel_symbol *alias = first_alias(search, *symbol);
		     is_alias(search, alias, *symbol); alias++)
			LIST_PUSH(&search->machine->scratch, search->listings,
				  (struct listing){ .name = alias->name });
	qsort(search->listings.items, search->listings.count, sizeof(struct listing),
	      compare_listings);
	LIST_EACH(listing, search->listings)
		if (!count || compare_listings(listing, &search->listings.items[count - 1]))
			search->listings.items[count++] = *listing;
	search->listings.count = count;
	LIST_EACH(symbol, *search->kallsyms) {
		struct listing *listing = listing_of(search, symbol->name);

		if (listing) {
			listing->symbols++;
			listing->functions += symbol->is_code;
		}
	}
}

/* Each line has a name, after a tab if there is one, and perhaps a module after a space. */
static struct listing *listing_of_line(const struct search *search, char *line)
{
	char *tab = strchr(line, '\t'), *name = tab ? tab + 1 : line;

	*strchrnul(name, ' ') = '\0';
	return listing_of(search, name);
}

/* A kernel may lack either list. It then refuses what it must when the probe is defined. */
static bool read_lists(struct search *search, struct diag *diag)
{
	struct machine *machine = search->machine;
	int error = file_read(machine->directory, TRACEABLE_FUNCTIONS, &machine->text);
	struct listing *listing;
	char *line;

	search->knows_traceable = !error;
	for (char *rest = error ? NULL : machine->text.bytes; (line = next_line(&rest));)
		if ((listing = listing_of_line(search, line)))
			listing->traceable++;
	if (error != ENOMEM)
		error = file_read(machine->directory,
				  machine->is_live ? LIVE_FORBIDDEN : SCHEMA_FORBIDDEN,
				  &machine->text);
	for (char *rest = error ? NULL : machine->text.bytes; (line = next_line(&rest));)
		if ((listing = listing_of_line(search, line)))
			listing->is_forbidden = true;
	return error != ENOMEM || diag_no_memory(diag);
}

/* The lists name each address once, by any of its names. */
static const char *obstacle_of(const struct search *search, const struct kernel_symbol *symbol)
{
	bool is_traceable = !search->knows_traceable, is_doubtful = false;

	for (const struct kernel_symbol *alias = first_alias(search, symbol);
	     is_alias(search, alias, symbol); alias++) {
		const struct listing *listing = listing_of(search, alias->name);

		if (listing->is_forbidden)
			return "forbidden to probes by the kernel's blacklist";
		is_traceable |= listing->traceable >= listing->functions && listing->traceable;
		is_doubtful |= listing->traceable > 0;
	}
	if (is_traceable)
		return NULL;
	return is_doubtful ? "named like another function, and one of them is forbidden to probes"
			   : "forbidden to probes, being marked notrace or used only at boot";
}

static bool is_unique(const struct kallsyms *kallsyms, const struct kernel_symbol *symbol)
{
	LIST_EACH(other, *kallsyms)
		if (other != symbol && other->name[0] == symbol->name[0] &&
		    !strcmp(other->name, symbol->name) &&
		    (!symbol->module[0] || !strcmp(other->module, symbol->module)))
			return false;
	return true;
}

/*
 * The kernel refuses a name that it has twice, and gives no arguments to a probe at a bare address.
 * A distance from a neighbour has neither fault, and stays right after a reboot.
 */
static bool locate(const struct search *search, struct site *site, struct diag *diag)
{
	const struct kernel_symbol *anchor = kallsyms_find(search->kallsyms, site->address);
	struct arena *arena = &search->machine->arena;
	const char *colon = site->module[0] ? ":" : "";

	if (listing_of(search, site->function)->symbols == 1) {
		site->location = arena_printf(arena, "%s%s%s", site->module, colon, site->function);
		return true;
	}
	for (; !strcmp(anchor->module, site->module); anchor--) {
		if (is_function(anchor) && is_unique(search->kallsyms, anchor)) {
			site->location =
				arena_printf(arena, "%s%s%s+%" PRIu64, site->module, colon,
					     anchor->name, site->address - anchor->address);
			return true;
		}
		if (anchor == search->kallsyms->items)
			break;
	}
	return diag_query(diag, NO_SPAN, "cannot probe \"%s\": several symbols have this name",
			  site->function);
}

static void suggest_functions(const struct search *search, struct diag *diag)
{
	struct nearest nearest = { .wanted = search->functions };

	LIST_EACH(symbol, *search->kallsyms)
		if (is_function(symbol) && !strchr(symbol->name, '.') &&
		    in_modules(search, symbol) && strcmp(symbol->name, search->functions) != 0)
			nearest_offer(&nearest, symbol->name);
	lookup_suggest(&nearest, diag);
}

static bool report_missing(const struct search *search, const char *pattern, struct diag *diag)
{
	const struct kernel_symbol *fragment = NULL, *same = NULL;
	bool has_module = false;

	LIST_EACH(symbol, *search->kallsyms) {
		if (!strcmp(symbol->name, search->functions))
			same = symbol;
		if (!in_modules(search, symbol))
			continue;
		has_module = true;
		if (symbol->is_code && is_fragment_of(symbol->name, search->functions) &&
		    (!fragment || strstr(fragment->name, ".cold")))
			fragment = symbol;
	}
	if (same && same->is_code && !in_modules(search, same)) {
		diag_query(diag, NO_SPAN, "\"%s\" is not in the module \"%s\"", same->name,
			   search->modules);
		diag_hint(diag, "It is in %s.",
			  same->module[0] ? same->module : "the kernel itself");
	} else if (!has_module) {
		diag_query(diag, NO_SPAN, "the module \"%s\" is not loaded", search->modules);
		diag_hint(diag, "Load it with modprobe. If it is built in, leave its name out.");
	} else if (same) {
		diag_query(diag, NO_SPAN, "\"%s\" is not a function", pattern);
	} else if (pattern_is_glob(search->functions)) {
		diag_query(diag, NO_SPAN, "no kernel function matches \"%s\"", pattern);
	} else if (fragment) {
		diag_query(diag, NO_SPAN,
			   "cannot probe \"%s\": the compiler inlined it or changed its "
			   "arguments",
			   pattern);
		diag_hint(diag, "What is left of it is \"%s\", which may not see every call.",
			  fragment->name);
	} else {
		diag_query(diag, NO_SPAN,
			   "the function \"%s\" is missing from this kernel's symbols: it "
			   "does not exist, or is inlined everywhere",
			   pattern);
	}
	suggest_functions(search, diag);
	return false;
}

bool kernel_load_symbols(struct machine *machine, struct diag *diag)
{
	if (!machine_load_kallsyms(machine, diag))
		return false;
	if (!machine->kallsyms.count && !machine->is_live) {
		diag_query(diag, NO_SPAN, "%s holds no list of kernel functions", machine->path);
		return diag_hint(diag, "histql --save-schema saves one.");
	}
	if (!machine->kallsyms.count || machine->kallsyms.is_hidden) {
		diag_system(diag, "cannot look up kernel functions: /proc/kallsyms hides them");
		return diag_hint(diag, "Run histql as root, with the sysctl kernel.kptr_restrict "
				       "below 2.");
	}
	return true;
}

static bool add_found(struct search *search, const struct function_pattern *pattern)
{
	size_t before = search->found.count;

	search->modules = pattern->module;
	search->functions = pattern->glob;
	LIST_EACH(symbol, search->machine->kallsyms)
		if (pattern_matches(search->functions, symbol->name) && is_function(symbol) &&
		    in_modules(search, symbol))
			LIST_PUSH(&search->machine->scratch, search->found, symbol);
	return search->found.count > before;
}

/* With `needs_each`, a pattern of the list that matches nothing is an error. */
static bool find_matches(struct search *search, bool needs_each, struct sites *matches,
			 struct diag *diag)
{
	struct machine *machine = search->machine;
	struct function_set list = { 0 };

	if (!function_set_add(&machine->scratch, &list, search->functions, diag) ||
	    !kernel_load_symbols(machine, diag))
		return false;
	LIST_EACH(pattern, list)
		if (!add_found(search, pattern) && needs_each)
			return report_missing(search, pattern->written, diag);
	if (!search->found.count)
		return true;
	count_symbols(search);
	if (!read_lists(search, diag))
		return false;
	LIST_EACH(symbol, search->found)
		LIST_PUSH(&machine->scratch, *matches,
			  (struct site){
				  .function = (*symbol)->name,
				  .module = (*symbol)->module,
				  .address = (*symbol)->address,
				  .obstacle = obstacle_of(search, *symbol),
				  .is_namesake = listing_of(search, (*symbol)->name)->functions > 1,
			  });
	return true;
}

bool kernel_matches(struct machine *machine, const char *pattern, struct sites *matches,
		    struct diag *diag)
{
	struct search search = { machine, &machine->kallsyms, .functions = pattern };

	return find_matches(&search, false, matches, diag);
}

bool kernel_sites(struct machine *machine, const char *pattern, struct sites *sites,
		  struct diag *diag)
{
	struct search search = { machine, &machine->kallsyms, .functions = pattern };
	struct sites matches = { 0 };

	if (!find_matches(&search, true, &matches, diag))
		return false;
	if (!sites_select(machine, pattern, &matches, sites, diag)) {
		suggest_functions(&search, diag);
		return false;
	}
	LIST_EACH(site, *sites)
		if (!locate(&search, site, diag))
			return false;
	return true;
}
