/*
 * source/probes/pointers.c - members, elements, casts and sums, as the offsets of a fetch.
 *
 * A probe can only add a constant and read, again and again. A member or an element changes the
 * last offset, or adds one if it lies behind a pointer. A sum waits in `addend` for the next read:
 *
 *     CAST(arg2 + 8 AS u32 **)[0][3]        +12(+8($arg2)):u32
 */
#include "source/probes/pointers.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "source/format.h"

/* One step at one site. */
struct walk {
	struct machine *machine;
	const struct field_set *set;
	const char *owner; /* the name of what the step is taken from */
	struct operand *operand;
	bool has_read; /* through a pointer */
	struct diag *diag;
};

const char *type_name_spell(struct machine *machine, struct type_name name)
{
	struct buffer out = { .arena = &machine->arena };

	buffer_printf(&out, "%s%s", name.base, name.stars ? " " : "");
	for (unsigned i = 0; i < name.stars; i++)
		buffer_putc(&out, '*');
	return buffer_text(&out);
}

/* SQL's words ignore case, and the names of the kernel's types do not. */
static const char *folded(struct machine *machine, const char *name, size_t length)
{
	char *copy = arena_text(&machine->arena, name, strlen(name));

	for (size_t i = 0; i < length; i++)
		if (copy[i] >= 'A' && copy[i] <= 'Z')
			copy[i] += 'a' - 'A';
	return copy;
}

bool type_name_resolve(struct machine *machine, struct type_name name, struct spelled_type *type,
		       struct diag *diag)
{
	const char *plain = folded(machine, name.base, strlen(name.base));
	struct type_facts facts = { .category = C_INTEGER };

	if (!strncmp(plain, "const ", strlen("const "))) {
		name.base += strlen("const ");
		plain += strlen("const ");
	}
	if (strncmp(plain, "enum ", strlen("enum ")) != 0)
		facts.size = integer_type_size(plain, machine->long_size, &facts.is_signed);
	if (!strcmp(plain, "void"))
		facts.category = C_VOID;
	*type = (struct spelled_type){ .name = { plain, name.stars }, .facts = facts };
	if (facts.size || facts.category == C_VOID)
		return true;
	type->name.base = folded(machine, name.base, strchr(plain, ' ') ? strcspn(plain, " ") : 0);
	if (!types_find(machine, type->name.base, &type->base, diag))
		return false;
	type->facts = types_facts(machine, type->base);
	return true;
}

static void set_known_type(const struct machine *machine, struct operand *operand,
			   struct c_type type)
{
	operand->type = type;
	operand->facts = types_facts(machine, type);
	operand->spelled = (struct spelled_type){ 0 };
}

void operand_set_type(const struct machine *machine, struct operand *operand,
		      struct spelled_type type)
{
	const struct type_facts pointer = { C_POINTER, machine->long_size, .kind = KIND_POINTER };

	if (!type.name.stars && type.base.btf) {
		set_known_type(machine, operand, type.base);
		return;
	}
	operand->type = (struct c_type){ 0 };
	operand->facts = type.name.stars ? pointer : type.facts;
	operand->spelled = type;
}

static bool lies_in_place(const struct operand *operand)
{
	return operand->facts.category != C_INTEGER && operand->facts.category != C_POINTER;
}

/* The kernel keeps an offset in an int. */
static bool add_offset(struct walk *walk, int64_t *offset, int64_t more)
{
	*offset += more;
	return (*offset <= INT32_MAX && *offset >= -INT32_MAX) ||
	       diag_query(walk->diag, NO_SPAN, "a probe reads at most 2 GiB from a pointer");
}

static bool move_within(struct walk *walk, int64_t bytes)
{
	struct fetch *fetch = &walk->operand->fetch;

	return add_offset(walk, &fetch->offsets[fetch->depth - 1], bytes);
}

static bool read_through(struct walk *walk)
{
	struct operand *operand = walk->operand;
	/* One read stays free for a string, and one for a kprobe that stands in for a call's event.
	 */
	int most = FETCH_DEPTH - 1 - (walk->set->event->class == EVENT_SYSCALL);

	if (operand->fetch.depth >= (size_t)most)
		return diag_query(walk->diag, NO_SPAN, "a probe follows at most %d pointers", most);
	operand->fetch.offsets[operand->fetch.depth++] = operand->addend;
	operand->addend = 0;
	operand->word_count = 0;
	walk->has_read = true;
	return true;
}

static bool is_untyped(const struct operand *operand)
{
	return !operand->type.btf && !operand->spelled.name.base;
}

/* What the operand points to or holds; only its type is set. Returns its size, which may be 0. */
static uint32_t target_of(const struct machine *machine, const struct operand *operand,
			  struct operand *target, uint32_t *count)
{
	struct spelled_type spelled = operand->spelled;
	struct c_type element;

	*count = 0;
	if (spelled.name.stars) {
		spelled.name.stars--;
		operand_set_type(machine, target, spelled);
	} else if (operand->type.btf && types_element(operand->type, &element, count)) {
		set_known_type(machine, target, element);
	} else {
		return 0;
	}
	return target->type.btf ? types_size(target->type) : target->facts.size;
}

static bool place_bit_field(struct walk *walk, const struct member *member, const char *name)
{
	struct operand *operand = walk->operand;
	unsigned bits = operand->facts.size * CHAR_BIT;
	unsigned within = bits ? (unsigned)(member->bit_offset % bits) : 0;

	if (operand->facts.is_signed || within + member->bit_width > bits)
		return diag_query(
			walk->diag, NO_SPAN,
			"a probe cannot read \"%s\": it is a signed or a packed bit field", name);
	operand->fetch.bit_width = member->bit_width;
	operand->fetch.bit_offset =
		types_are_big_endian(member->type) ? bits - within - member->bit_width : within;
	return move_within(walk, (int64_t)((member->bit_offset - within) / CHAR_BIT));
}

/* The member of a structure that is passed by value is some bits of one of its registers. */
static bool place_in_register(struct walk *walk, const struct member *member, const char *name)
{
	struct operand *operand = walk->operand;
	struct type_facts *facts = &operand->facts;
	unsigned word_bits = walk->machine->long_size * CHAR_BIT;
	uint64_t first = operand->first_bit + member->bit_offset;
	unsigned within = first % word_bits, room = word_bits - within;
	unsigned width = member->bit_width ? member->bit_width : facts->size * CHAR_BIT;
	bool is_scalar = !lies_in_place(operand);

	if (first / word_bits >= operand->word_count || types_are_big_endian(member->type) ||
	    !width || (is_scalar && width > room) || (member->bit_width && facts->is_signed))
		return diag_query(walk->diag, NO_SPAN,
				  "\"%s\" is passed by value, and a probe cannot read its \"%s\"",
				  walk->owner, name);
	operand->fetch = operand->words[first / word_bits];
	operand->first_bit = (unsigned)first;
	operand->signed_size = 0;
	if (is_scalar && !within && !member->bit_width)
		return true;
	operand->fetch.bit_width = width < room ? width : room;
	operand->fetch.bit_offset = within;
	operand->signed_size = facts->is_signed ? facts->size : 0;
	*facts = (struct type_facts){ C_INTEGER, walk->machine->long_size, .kind = facts->kind };
	return true;
}

static bool take_member(struct walk *walk, const char *name)
{
	struct operand *operand = walk->operand;
	bool is_spelled = operand->spelled.name.stars == 1 && operand->spelled.base.btf;
	struct c_type outer = is_spelled ? operand->spelled.base : operand->type;
	struct member member;

	if (!outer.btf) {
		if (is_untyped(operand))
			diag_query(walk->diag, NO_SPAN,
				   "the type of \"%s\" is not known, so it has no members",
				   walk->owner);
		else
			diag_query(walk->diag, NO_SPAN,
				   "\"%s\" has the type %s, which has no known members",
				   walk->owner, operand_spell(walk->machine, operand));
		return diag_hint(walk->diag,
				 "CAST(x AS struct name *) gives it a type of the kernel's.");
	}
	if (!types_member(walk->machine, outer, walk->owner, name, &member, walk->diag))
		return false;
	if (is_spelled && member.is_through_pointer)
		return diag_query(walk->diag, NO_SPAN, "\"%s\" points to a pointer", walk->owner);
	if ((is_spelled || member.is_through_pointer) && !read_through(walk))
		return false;
	set_known_type(walk->machine, operand, member.type);
	if (!operand->fetch.depth || operand->word_count)
		return place_in_register(walk, &member, name);
	if (member.bit_width)
		return place_bit_field(walk, &member, name);
	return move_within(walk, (int64_t)(member.bit_offset / CHAR_BIT));
}

static bool take_element(struct walk *walk, int32_t index)
{
	struct operand *operand = walk->operand, element = { 0 };
	uint32_t count, size = target_of(walk->machine, operand, &element, &count);

	if (!size || (operand->facts.category != C_POINTER && !lies_in_place(operand))) {
		diag_query(walk->diag, NO_SPAN, "\"%s\" has the type %s, which has no elements",
			   walk->owner, operand_spell(walk->machine, operand));
		return diag_hint(walk->diag, "Say what it points to, as in CAST(x AS u32 *)[0].");
	}
	if (count && (index < 0 || (uint32_t)index >= count)) {
		diag_query(walk->diag, NO_SPAN, "\"%s\" has only %" PRIu32 " elements", walk->owner,
			   count);
		return diag_hint(walk->diag, "They count from 0.");
	}
	if (operand->facts.category == C_POINTER) {
		/* BTF does not mark a program's buffers. The kernel's structures point to few. */
		operand->may_fault |=
			!walk->set->is_in_program && (!operand->fetch.depth || !operand->type.btf);
		if (!read_through(walk))
			return false;
	}
	operand->type = element.type;
	operand->facts = element.facts;
	operand->spelled = element.spelled;
	return move_within(walk, (int64_t)index * size);
}

/* A structure or an array becomes its address. */
static bool make_pointer(struct walk *walk, struct spelled_type type)
{
	struct operand *operand = walk->operand;
	struct fetch *fetch = &operand->fetch;

	if (lies_in_place(operand) && fetch->depth) {
		operand->addend = fetch->offsets[--fetch->depth];
		fetch->offsets[fetch->depth] = 0;
	} else if (operand->facts.size < walk->machine->long_size || fetch->bit_width) {
		return diag_query(walk->diag, NO_SPAN,
				  "\"%s\" has the type %s, which cannot be a pointer", walk->owner,
				  operand_spell(walk->machine, operand));
	}
	operand_set_type(walk->machine, operand, type);
	return true;
}

/* Only one of the kernel's structures is sure to be in memory, as the start of a larger one. */
static bool cast(struct walk *walk, struct spelled_type type)
{
	struct operand *operand = walk->operand, target = { 0 };
	uint32_t count;

	if (!walk->set->is_in_program && !lies_in_place(operand))
		operand->may_fault |= !target_of(walk->machine, operand, &target, &count) ||
				      target.facts.category != C_OTHER;
	return make_pointer(walk, type);
}

static bool add(struct walk *walk, const struct probe_step *step)
{
	struct operand *operand = walk->operand, target = { 0 };
	uint32_t count, size = target_of(walk->machine, operand, &target, &count);
	struct spelled_type type = { { "void", 1 }, .facts.category = C_VOID };

	if (operand->facts.category != C_POINTER) {
		/* What is neither a pointer nor an array stands for its own address. */
		if (!size && lies_in_place(operand) && operand->type.btf) {
			target = *operand;
			size = types_size(operand->type);
		}
		if (size)
			type = (struct spelled_type){ { types_spell(walk->machine, target.type),
							1 },
						      target.type,
						      target.facts };
		if (!make_pointer(walk, type))
			return false;
	}
	if (!size || step->kind == STEP_ADD_BYTES)
		size = 1;
	return add_offset(walk, &operand->addend, (int64_t)step->number * size);
}

static bool take_step(struct walk *walk, const struct probe_step *step, struct spelled_type type)
{
	switch (step->kind) {
	case STEP_MEMBER:
		return take_member(walk, step->member);
	case STEP_ELEMENT:
		return take_element(walk, step->number);
	case STEP_CAST:
		return cast(walk, type);
	case STEP_ADD_BYTES:
	case STEP_ADD_ELEMENTS:
		break;
	}
	return add(walk, step);
}

/* Steps that differ give different names. */
static const char *name_after(struct machine *machine, const char *owner,
			      const struct probe_step *step)
{
	struct arena *arena = &machine->scratch;

	switch (step->kind) {
	case STEP_MEMBER:
		return arena_printf(arena, "%s->%s", owner, step->member);
	case STEP_ELEMENT:
		return arena_printf(arena, "%s[%" PRId32 "]", owner, step->number);
	case STEP_CAST:
		return arena_printf(arena, "CAST(%s AS %s)", owner,
				    type_name_spell(machine, step->type));
	case STEP_ADD_BYTES:
	case STEP_ADD_ELEMENTS:
		break;
	}
	return arena_printf(arena, "(%s + %" PRId32 "%s)", owner, step->number,
			    step->kind == STEP_ADD_BYTES ? " bytes" : "");
}

static bool are_alike(const struct operand *a, const struct operand *b)
{
	return a->facts.category == b->facts.category && a->facts.size == b->facts.size &&
	       a->facts.is_signed == b->facts.is_signed && a->signed_size == b->signed_size;
}

static void add_guard(struct probe_column *column, const struct field *pointer)
{
	if (!column->guard_count || column->guards[column->guard_count - 1] != pointer)
		column->guards[column->guard_count++] = pointer;
}

/* A member or an element. */
static struct probe_column *part_column(struct machine *machine, const struct probe_column *whole,
					const char *name, struct probe_path path,
					const struct probe_step *step, bool has_read)
{
	const struct operand *operand = path.operands;
	const struct field *pointer = has_read ? column_last_pointer(machine, &path) : NULL;
	bool is_text = operand->facts.category == C_CHARS || operand->facts.leads_to_text;
	struct probe_column *part;

	path.stem = step->kind == STEP_MEMBER
			    ? arena_printf(&machine->arena, "%s_%s", path.stem, step->member)
			    : arena_printf(&machine->arena, "%s_%" PRIu32, path.stem,
					   (uint32_t)step->number);
	part = lies_in_place(operand) && !is_text ? column_of_address(machine, name, &path, true)
						  : column_new(machine, name, &path, is_text);
	memcpy(part->guards, whole->guards, sizeof(part->guards));
	part->guard_count = whole->guard_count;
	if (pointer)
		add_guard(part, pointer);
	if (operand->may_fault && operand->fetch.depth && !is_text)
		part->read_test = column_read_test(machine, &path);
	if (operand->signed_size) {
		part->signed_size = operand->signed_size;
		part->type = TYPE_SIGNED;
	}
	return part;
}

/* A cast or a sum. */
static struct probe_column *pointer_column(struct machine *machine, const struct probe_column *from,
					   const char *name, const struct probe_path *path)
{
	struct probe_column *pointer = column_of_address(machine, name, path, false);
	struct operand target = { 0 };
	uint32_t count, size = target_of(machine, path->operands, &target, &count);

	memcpy(pointer->guards, from->guards, sizeof(pointer->guards));
	pointer->guard_count = from->guard_count;
	pointer->read_test = from->read_test;
	pointer->stride = size ? size : 1;
	return pointer;
}

/* BTF does not mark a program's buffers, but the system calls' own functions take little else. */
static bool may_be_in_program(const struct probe_path *path, const char *owner)
{
	static const char functions[] = "@(ksys_*|__sys_*|__?(do|se)_sys_*|*_user)";
	static const char names[] = "@(u@(arg|attr|buf|info|ptr|set|ts|vec|_*)*|*_user|user_*)";
	const struct field_set *set = path->set;

	LIST_EACH(site, set->event->sites) {
		const struct operand *operand = &path->operands[site - set->event->sites.items];

		if (operand->may_fault || operand->fetch.depth != 1 ||
		    operand->fetch.origin == FETCH_RETURN_VALUE)
			continue;
		if (!fnmatch(functions, site->function, FNM_EXTMATCH) ||
		    !fnmatch(names, owner, FNM_EXTMATCH))
			return true;
	}
	return false;
}

/* Where a probe fails to read a number, and cannot be made to say so. */
static const struct probe_column *with_caveat(const struct probe_column *whole,
					      const struct probe_step *step,
					      const struct probe_column *part, struct diag *diag)
{
	if ((step->kind != STEP_MEMBER && step->kind != STEP_ELEMENT) || !part->guard_count ||
	    !type_is_integer(part->type))
		return part;
	if (part->path->set->is_in_program)
		notes_add_once(diag->notes, "a number behind a program's pointer reads as 0 "
					    "if no memory is there");
	else if (may_be_in_program(part->path, whole->name))
		notes_add_once(diag->notes,
			       "if the argument is a __user pointer, a number behind it "
			       "is arbitrary where its page "
			       "is not in memory; through the system call's own event it is NULL");
	return part;
}

const struct probe_column *column_step(struct machine *machine, const struct probe_column *column,
				       const struct probe_step *step, struct diag *diag)
{
	struct probe_path path = *column->path;
	const char *name = name_after(machine, column->name, step);
	const struct probe_column *result = field_set_followed(path.set, name);
	struct spelled_type type = { 0 };
	struct operand *operands;
	bool has_read = false;

	if (result)
		return with_caveat(column, step, result, diag);
	if (step->kind == STEP_CAST && !type_name_resolve(machine, step->type, &type, diag))
		return NULL;
	operands = arena_copy(&machine->arena, path.operands, path.set->sites * sizeof(*operands));
	for (size_t site = 0; site < path.set->sites; site++) {
		struct walk walk = {
			machine, path.set, column->name, &operands[site], false, diag
		};

		if (!take_step(&walk, step, type))
			return NULL;
		if (site && (walk.has_read != has_read || !are_alike(operands, &operands[site]))) {
			diag_query(diag, NO_SPAN,
				   "\"%s\" has different types in different functions", name);
			return NULL;
		}
		has_read = walk.has_read;
	}
	path.operands = operands;
	name = arena_printf(&machine->arena, "%s", name);
	result = step->kind == STEP_MEMBER || step->kind == STEP_ELEMENT
			 ? part_column(machine, column, name, path, step, has_read)
			 : pointer_column(machine, column, name, &path);
	LIST_PUSH(&machine->arena, path.set->followed, result);
	return with_caveat(column, step, result, diag);
}
