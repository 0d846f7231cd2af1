/*
 * libdw says, for an address, how to compute the frame's base (the CFA) and where the caller's
 * registers are. Both come as DWARF expressions, which are run here on the copy of the stack.
 */
#include "source/symbols/unwind.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>
#include <string.h>

/* Registers have DWARF's numbers here. `sampled` lists them in perf's order; -1 is the PC. */
#if defined(__x86_64__)
enum {
	FRAME_POINTER = 6,
	STACK_POINTER = 7,
	REGISTERS = 17,
};
#define REGISTER_MASK UINT64_C(0xff01ff)
#define ADDRESS_MASK UINT64_MAX
static const int sampled[] = { 0, 3, 2, 1, 4, 5, 6, 7, -1, 8, 9, 10, 11, 12, 13, 14, 15 };
#else
enum {
	FRAME_POINTER = 29,
	STACK_POINTER = 31,
	REGISTERS = 32,
};
#if defined(__aarch64__)
#define REGISTER_MASK UINT64_C(0x1ffffffff)
#else
#define REGISTER_MASK 0
#endif
#define ADDRESS_MASK (UINT64_MAX >> 16) /* the rest may be a pointer's signature */
static const int sampled[] = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
			       17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, -1 };
#endif

enum {
	EXPRESSION_DEPTH = 16
};

struct registers {
	uint64_t values[REGISTERS], pc;
	uint64_t known; /* a bit for each */
};

struct walk {
	struct text stack;
	uint64_t stack_start, cfa;
	struct registers now;
	bool is_in_call; /* `now.pc` is a return address */
};

struct operands {
	uint64_t items[EXPRESSION_DEPTH];
	size_t count;
};

enum step {
	STEP_TAKEN,
	STEP_OUTERMOST,
	STEP_FAILED,
};

uint64_t unwind_register_mask(void)
{
	return REGISTER_MASK;
}

static bool load(const struct walk *walk, uint64_t address, uint64_t *value)
{
	uint64_t at = address - walk->stack_start;

	if (at > walk->stack.length || walk->stack.length - at < sizeof(*value))
		return false;
	memcpy(value, walk->stack.bytes + at, sizeof(*value));
	return true;
}

static bool get(const struct registers *registers, uint64_t number, uint64_t *value)
{
	if (number >= REGISTERS || !(registers->known >> number & 1))
		return false;
	*value = registers->values[number];
	return true;
}

static void set(struct registers *registers, int number, uint64_t value)
{
	registers->values[number] = value;
	registers->known |= UINT64_C(1) << number;
}

static bool push(struct operands *operands, uint64_t value)
{
	if (operands->count == EXPRESSION_DEPTH)
		return false;
	operands->items[operands->count++] = value;
	return true;
}

static bool apply_binary(unsigned atom, uint64_t *left, uint64_t right)
{
	if (atom == DW_OP_plus)
		*left += right;
	else if (atom == DW_OP_minus)
		*left -= right;
	else if (atom == DW_OP_and)
		*left &= right;
	else if (atom == DW_OP_shl && right < 64)
		*left <<= right;
	else if (atom == DW_OP_ge)
		*left = (int64_t)*left >= (int64_t)right;
	else
		return false;
	return true;
}

/* Only what compilers, linkers and the C library use to describe frames. */
static bool apply(const struct walk *walk, const Dwarf_Op *op, struct operands *operands)
{
	uint64_t value, *top = operands->count ? &operands->items[operands->count - 1] : NULL;

	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		return push(operands, op->atom - DW_OP_lit0);
	if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		return push(operands, op->number);
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		return get(&walk->now, op->atom - DW_OP_breg0, &value) &&
		       push(operands, value + op->number);
	if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx)
		return get(&walk->now, op->number, &value) &&
		       push(operands, value + (op->atom == DW_OP_bregx ? op->number2 : 0));
	if (op->atom == DW_OP_call_frame_cfa)
		return push(operands, walk->cfa);
	if (!top || op->atom == DW_OP_stack_value)
		return top;
	if (op->atom == DW_OP_deref)
		return load(walk, *top, top);
	if (op->atom == DW_OP_plus_uconst)
		return apply_binary(DW_OP_plus, top, op->number);
	return --operands->count && apply_binary(op->atom, top - 1, *top);
}

static bool evaluate(const struct walk *walk, const Dwarf_Op *ops, size_t count, uint64_t *value)
{
	struct operands operands = { .count = 0 };

	for (size_t i = 0; i < count; i++)
		if (!apply(walk, &ops[i], &operands))
			return false;
	*value = operands.count ? operands.items[operands.count - 1] : 0;
	return operands.count;
}

/* Returns false only where the table says that the caller has no such register. */
static bool restore(const struct walk *walk, Dwarf_Frame *frame, int number, bool is_link,
		    struct registers *caller)
{
	Dwarf_Op room[3], *ops;
	uint64_t value;
	size_t count;

	if (dwarf_frame_register(frame, number, room, &ops, &count))
		return true;
	if (!count) {
		/* libdw's list of the registers that a call preserves lacks rbx. */
		if ((!ops || !is_link) && get(&walk->now, (uint64_t)number, &value))
			set(caller, number, value);
		return !ops;
	}
	if (evaluate(walk, ops, count, &value) &&
	    (ops[count - 1].atom == DW_OP_stack_value || ops[count - 1].atom == DW_OP_regx ||
	     load(walk, value, &value)))
		set(caller, number, value);
	return true;
}

static enum step step_by_table(struct walk *walk, Dwarf_Frame *frame)
{
	struct registers caller = { .known = 0 };
	bool is_signal = false;
	int link = dwarf_frame_info(frame, NULL, NULL, &is_signal);
	Dwarf_Op *ops;
	size_t count;

	if (link < 0 || link >= REGISTERS || dwarf_frame_cfa(frame, &ops, &count) ||
	    !evaluate(walk, ops, count, &walk->cfa))
		return STEP_FAILED;
	for (int i = 0; i < REGISTERS; i++)
		if (!restore(walk, frame, i, i == link, &caller) && i == link)
			return STEP_OUTERMOST;
	if (!get(&caller, (uint64_t)link, &caller.pc))
		return STEP_FAILED;
	set(&caller, STACK_POINTER, walk->cfa);
	walk->now = caller;
	walk->is_in_call = !is_signal;
	return STEP_TAKEN;
}

/* For code that has no table, such as a JIT compiler's. */
static enum step step_by_frame_pointer(struct walk *walk)
{
	struct registers caller = { .known = 0 };
	uint64_t frame, saved;

	if (!get(&walk->now, FRAME_POINTER, &frame) || !load(walk, frame, &saved) ||
	    !load(walk, frame + sizeof(saved), &caller.pc))
		return STEP_FAILED;
	set(&caller, FRAME_POINTER, saved);
	set(&caller, STACK_POINTER, frame + 2 * sizeof(saved));
	walk->now = caller;
	walk->is_in_call = true;
	return STEP_TAKEN;
}

static enum step step(struct walk *walk, const struct mapping *mapping,
		      const struct elf_image *image)
{
	uint64_t pc = walk->now.pc, before = walk->now.values[STACK_POINTER], address;
	uint64_t offset = pc - walk->is_in_call - mapping->start + mapping->offset;
	Dwarf_Frame *frame = NULL;
	enum step result;

	if (image && image->cfi && elf_image_address(image, offset, &address) &&
	    !dwarf_cfi_addrframe(image->cfi, address, &frame))
		result = step_by_table(walk, frame);
	else
		result = step_by_frame_pointer(walk);
	free(frame);
	if (result != STEP_TAKEN)
		return result;
	walk->now.pc &= ADDRESS_MASK;
	if (walk->now.pc == pc && walk->now.values[STACK_POINTER] == before)
		return STEP_FAILED;
	return walk->now.pc ? STEP_TAKEN : STEP_OUTERMOST;
}

bool unwind(struct processes *processes, struct process *process, const struct user_state *state,
	    struct call_chain *chain)
{
	struct walk walk = { .stack = state->stack };
	enum step result = STEP_TAKEN;

	chain->count = 0;
	chain->is_cut = true;
	if (state->registers.length != sizeof(uint64_t) * ARRAY_SIZE(sampled))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(sampled); i++) {
		uint64_t value;

		memcpy(&value, state->registers.bytes + i * sizeof(value), sizeof(value));
		if (sampled[i] < 0)
			walk.now.pc = value;
		else
			set(&walk.now, sampled[i], value);
	}
#ifdef __x86_64__
	set(&walk.now, REGISTERS - 1, walk.now.pc); /* the table of a PLT reads it */
#endif
	walk.stack_start = walk.now.values[STACK_POINTER];
	while (result == STEP_TAKEN && chain->count < MOST_USER_FRAMES) {
		const struct mapping *mapping =
			process_mapping(process, walk.now.pc - walk.is_in_call);
		struct elf_image *image;

		chain->addresses[chain->count++] = walk.now.pc;
		if (!mapping)
			return true;
		if (!mapped_file_image(&processes->images, mapping->file, &process->tasks, &image))
			return false;
		result = step(&walk, mapping, image);
	}
	chain->is_cut = result != STEP_OUTERMOST;
	return true;
}
