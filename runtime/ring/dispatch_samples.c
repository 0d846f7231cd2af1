/* runtime/ring/dispatch_samples.c - what becomes of each of perf's records. */
#include "runtime/ring/dispatch.h"
#include "source/perf/samples.h"

static bool read_kernel_stack(struct dispatcher *dispatcher, const struct perf_record *sample,
			      struct value *stack)
{
	struct buffer *cut = &dispatcher->cut_stack;

	*stack = (struct value){ .type = TYPE_STACK, .text = text_of("") };
	if (!sample->sample.kernel_frames.length)
		return true;
	if (!stack_from_addresses(&dispatcher->stacks, sample->sample.kernel_frames,
				  sizeof(uint64_t), stack, dispatcher->diag))
		return false;
	if (!sample->sample.is_cut || sample->sample.user_frames.length)
		return true;
	cut->length = 0;
	buffer_add(cut, stack->text.bytes, stack->text.length);
	buffer_puts(cut, "\n...");
	stack->text = buffer_contents(cut);
	return !cut->failed || diag_no_memory(dispatcher->diag);
}

static bool deliver_row(struct dispatcher *dispatcher, const struct queued_record *queued)
{
	const struct sampler *sampler = &dispatcher->perf->program->samplers.items[queued->sampler];
	const struct perf_record *sample = &queued->record;
	struct raw_event raw = { .time = sample->time, .cpu = sample->cpu, .sample = sample };
	struct buffer *made = &dispatcher->sample_record;
	struct text record = sample->sample.raw;

	if (sampler->hz) {
		made->length = 0;
		sample_add_profile_record(&dispatcher->perf->code.processes,
					  dispatcher->stacks.catalog, sample,
					  sampler->names_function, made, dispatcher->diag);
		if (made->failed || dispatcher->diag->failure)
			return diag_no_memory(dispatcher->diag);
		record = buffer_contents(made);
	}
	raw.record = (struct record){ .bytes = (const unsigned char *)record.bytes,
				      .size = record.length };
	return (!sampler->wants_stack || read_kernel_stack(dispatcher, sample, &raw.stack)) &&
	       dispatcher_deliver(dispatcher, dispatcher->sampled[queued->sampler], &raw, NULL);
}

bool dispatcher_deliver_perf(struct dispatcher *dispatcher, struct queued_record *queued)
{
	const struct sampler *samplers = dispatcher->perf->program->samplers.items;
	struct user_code *code = &dispatcher->perf->code;
	bool ok;

	user_code_reach(code, queued->record.time);
	if (queued->record.kind != PERF_KIND_SAMPLE)
		ok = perf_apply_change(&code->processes, &queued->record, queued->file) ||
		     diag_no_memory(dispatcher->diag);
	else if (dispatcher->sampled[queued->sampler])
		ok = deliver_row(dispatcher, queued);
	else
		return user_code_keep(code, queued, samplers[queued->sampler].keeps_latest) ||
		       diag_no_memory(dispatcher->diag);
	user_code_drop(code, queued);
	return ok;
}
