/*
 * codegen/rules/process/unfiltered.c - drops histql's own calls in the reader.
 *
 * A filter, however short, makes the kernel build each record aside, test it and copy it. Where it
 * would only keep histql out, it is cheaper to record the few calls that reading a page takes.
 * A uprobe keeps its filter, as the reader may call a library's function for every record.
 */
#include "codegen/rules/rules.h"

bool rule_unfiltered(struct builder *builder, const struct event *event)
{
	bool is_kernel_call = event->class == EVENT_SYSCALL || event->class == EVENT_KPROBE ||
			      event->class == EVENT_KRETPROBE;

	return is_kernel_call && !mode_is_unattended(builder->options->mode) &&
	       rule_apply(&builder->rules, RULE_UNFILTERED);
}
