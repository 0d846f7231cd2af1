#include "catalog/probe.h"

static bool can_probe(const struct catalog *catalog, struct diag *diag)
{
	if (catalog->probe_ops)
		return true;
	diag_query(diag, NO_SPAN, "functions can be probed only in a running kernel");
	return diag_hint(diag,
			 "A probe that was recorded is an event of the file; see SHOW TABLES.");
}

const struct probe *catalog_find_probe(struct catalog *catalog, const struct probe_request *request,
				       struct diag *diag)
{
	return can_probe(catalog, diag) ? catalog->probe_ops->find(catalog, request, diag) : NULL;
}

const struct probe_column *catalog_probe_step(struct catalog *catalog,
					      const struct probe_column *column,
					      const struct probe_step *step, struct diag *diag)
{
	return catalog->probe_ops->step(catalog, column, step, diag);
}

static bool can_read_memory(const struct catalog *catalog, const struct event *event,
			    struct diag *diag)
{
	if (catalog_has_only_events(catalog) || !catalog->probe_ops)
		return diag_query(diag, NO_SPAN, "a recording holds only its events' own fields");
	if (event->class == EVENT_MARKER || event->class == EVENT_SAMPLE || event->tracer)
		return diag_query(
			diag, NO_SPAN,
			"no memory can be read at a marker, a sample or a tracer's record");
	return true;
}

const struct probe_column *catalog_probe_field(struct catalog *catalog, const struct event *event,
					       const struct field *field, struct diag *diag)
{
	return can_read_memory(catalog, event, diag)
		       ? catalog->probe_ops->field(catalog, event, field, diag)
		       : NULL;
}

const struct probe_column *catalog_probe_variable(struct catalog *catalog,
						  const struct event *event, const char *name,
						  struct type_name *type, struct diag *diag)
{
	return can_read_memory(catalog, event, diag)
		       ? catalog->probe_ops->variable(catalog, event, name, type, diag)
		       : NULL;
}

const struct probe_column *catalog_probe_text(struct catalog *catalog,
					      const struct probe_column *column, bool from_user,
					      struct diag *diag)
{
	return catalog->probe_ops->text(catalog, column, from_user, diag);
}

const struct probe_column *
catalog_probe_address(struct catalog *catalog, const struct probe_column *column, struct diag *diag)
{
	return catalog->probe_ops->address(catalog, column, diag);
}

bool catalog_list_functions(struct catalog *catalog, const struct probe_request *request,
			    bool with_signatures, struct probe_functions *functions,
			    struct diag *diag)
{
	*functions = (struct probe_functions){ 0 };
	return can_probe(catalog, diag) &&
	       catalog->probe_ops->list(catalog, request, with_signatures, functions, diag);
}

bool catalog_describe_type(struct catalog *catalog, const char *name, struct type_members *members,
			   struct diag *diag)
{
	*members = (struct type_members){ 0 };
	if (!catalog->probe_ops)
		return diag_query(diag, NO_SPAN, "a recording does not hold the kernel's types");
	return catalog->probe_ops->describe(catalog, name, members, diag);
}
