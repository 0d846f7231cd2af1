#include "catalog/probe.h"

const struct probe *catalog_find_probe(struct catalog *catalog, const struct probe_request *request,
				       struct diag *diag)
{
	if (catalog->probe_ops)
		return catalog->probe_ops->find(catalog, request, diag);
	diag_query(diag, NO_SPAN, "functions can be probed only in a running kernel");
	diag_hint(diag, "A probe that was recorded is an event of the file; see SHOW TABLES.");
	return NULL;
}

const struct probe_column *catalog_probe_member(struct catalog *catalog,
						const struct probe_column *column,
						const char *member, struct diag *diag)
{
	return catalog->probe_ops->member(catalog, column, member, diag);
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
