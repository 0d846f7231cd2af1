#include "source/probes/columns.h"

#include <limits.h>
#include <string.h>

#include "source/probes/pointers.h"

enum {
	STEM_BYTES = 24, /* the kernel allows a field's name 32 */
	WIDE = sizeof(uint64_t),
};

static const struct fetch zero = { .origin = FETCH_CONSTANT };

struct field_set *field_set_of(struct machine *machine, const struct event *event)
{
	struct field_set *set = machine->field_sets;

	while (set && set->event != event)
		set = set->next;
	if (set)
		return set;
	set = NEW(&machine->arena, struct field_set);
	*set = (struct field_set){
		.next = machine->field_sets,
		.event = event,
		.sites = event_is_probe(event) ? event->sites.count : 1,
		.is_in_program = event->class == EVENT_UPROBE || event->class == EVENT_URETPROBE,
	};
	return machine->field_sets = set;
}

const struct probe_column *field_set_followed(const struct field_set *set, const char *name)
{
	LIST_EACH(column, set->followed)
		if (!strcmp((*column)->name, name))
			return *column;
	return NULL;
}

struct operand operand_of(const struct machine *machine, struct fetch fetch,
			  const struct c_type *type)
{
	struct operand operand = { .fetch = fetch, .words = { fetch }, .word_count = 1 };

	if (type) {
		operand.type = *type;
		operand.facts = types_facts(machine, *type);
		operand.is_split = operand.facts.category == C_INTEGER &&
				   operand.facts.size > machine->long_size;
	}
	if (!type || operand.facts.category == C_OTHER || operand.facts.size > machine->long_size) {
		unsigned size = operand.facts.size;

		operand.facts = (struct type_facts){
			.category = C_INTEGER,
			.size = size == 1 || size == 2 || size == 4 ? size : machine->long_size,
			.is_signed = !type && fetch.origin == FETCH_RETURN_VALUE,
		};
	}
	return operand;
}

static bool same_fetch(const struct fetch *a, const struct fetch *b)
{
	return a->origin == b->origin && a->operand == b->operand && a->name == b->name &&
	       a->depth == b->depth &&
	       !memcmp(a->offsets, b->offsets, a->depth * sizeof(int64_t)) &&
	       a->from_user == b->from_user && a->bit_width == b->bit_width &&
	       a->bit_offset == b->bit_offset && a->tests_read == b->tests_read;
}

static bool same_field(const struct field_set *set, const struct field *a, const struct field *b)
{
	for (size_t site = 0; site < set->sites; site++)
		if (!same_fetch(&a->fetches[site], &b->fetches[site]))
			return false;
	return a->layout == b->layout && a->size == b->size && a->is_signed == b->is_signed &&
	       a->kind == b->kind;
}

static bool is_taken(const struct field_set *set, const char *name)
{
	LIST_EACH(field, set->fields)
		if (!strcmp((*field)->name, name))
			return true;
	return false;
}

/* Reuses an equal field, or adds a copy of `model`, whose name it may shorten or number. */
static const struct field *intern(struct machine *machine, struct field_set *set,
				  const struct field *model)
{
	size_t length = strlen(model->name);
	/* A long name keeps its end, which is the innermost member. */
	const char *stem = length <= STEM_BYTES
				   ? model->name
				   : arena_printf(&machine->scratch, "to_%s",
						  model->name + length - (STEM_BYTES - 3));
	struct field *field;

	LIST_EACH(known, set->fields)
		if (same_field(set, *known, model))
			return *known;
	field = arena_copy(&machine->arena, model, sizeof(*model));
	field->name = arena_printf(&machine->arena, "%s", stem);
	for (unsigned number = 2; is_taken(set, field->name); number++)
		field->name = arena_printf(&machine->arena, "%s_%u", stem, number);
	field->fetches =
		arena_copy(&machine->arena, model->fetches, set->sites * sizeof(struct fetch));
	LIST_PUSH(&machine->arena, set->fields, field);
	return field;
}

static struct field integer_model(struct machine *machine, const char *name, unsigned size,
				  bool is_signed, const struct fetch *fetches)
{
	return (struct field){
		.name = name,
		.declared = arena_printf(&machine->arena, "%c%u", is_signed ? 's' : 'u',
					 size * CHAR_BIT),
		.size = size,
		.value_size = size,
		.is_signed = is_signed,
		.stored_signed = is_signed,
		.fetches = fetches,
	};
}

static struct fetch *new_fetches(struct machine *machine, const struct field_set *set)
{
	return NEW_ARRAY(&machine->scratch, struct fetch, set->sites);
}

const struct field *column_site_field(struct machine *machine, struct field_set *set)
{
	struct fetch *fetches = new_fetches(machine, set);
	const struct field model = integer_model(machine, "site", sizeof(uint32_t), false, fetches);

	for (size_t site = 0; site < set->sites; site++)
		fetches[site] = (struct fetch){ .origin = FETCH_CONSTANT, .operand = site };
	return intern(machine, set, &model);
}

/* Adds the part for the sites whose values have this size and sign. */
static void add_part(struct machine *machine, struct probe_column *column, unsigned size,
		     bool is_signed, const char *suffix)
{
	const struct probe_path *path = column->path;
	struct fetch *fetches = new_fetches(machine, path->set);
	struct field model =
		integer_model(machine, arena_printf(&machine->scratch, "%s%s", path->stem, suffix),
			      size, is_signed, fetches);
	bool is_used = false;

	for (size_t site = 0; site < path->set->sites; site++) {
		const struct type_facts *facts = &path->operands[site].facts;
		/* A narrow unsigned value is a bit field of the wide part, and needs no other. */
		bool is_widened = size == WIDE && !facts->is_signed && facts->size < WIDE;

		fetches[site] = zero;
		if (facts->category == C_VOID ||
		    !(is_widened ||
		      (facts->size == size && (size == WIDE || facts->is_signed == is_signed))))
			continue;
		is_used = true;
		fetches[site] = path->operands[site].fetch;
		if (is_widened) {
			fetches[site].bit_width = facts->size * CHAR_BIT;
			if (fetches[site].depth && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
				fetches[site].bit_offset = (WIDE - facts->size) * CHAR_BIT;
			model.stored_signed = false;
		}
	}
	model.kind = column->kind;
	model.symbols = column->symbols;
	if (is_used)
		column->parts[column->part_count++] = intern(machine, path->set, &model);
}

static struct field text_model(const char *name, const struct fetch *fetches)
{
	return (struct field){
		.name = name,
		.declared = "__data_loc char[]",
		.layout = LAYOUT_DYNAMIC_TEXT,
		.size = sizeof(uint32_t),
		.element_size = 1,
		.value_size = 1,
		.kind = KIND_TEXT,
		.fetches = fetches,
	};
}

static void add_text_part(struct machine *machine, struct probe_column *column, bool from_user)
{
	const struct probe_path *path = column->path;
	struct fetch *fetches = new_fetches(machine, path->set);
	const struct field model =
		text_model(arena_printf(&machine->scratch, "%s_text", path->stem), fetches);

	for (size_t site = 0; site < path->set->sites; site++) {
		fetches[site] = path->operands[site].fetch;
		if (path->operands[site].facts.category != C_CHARS)
			fetches[site].offsets[fetches[site].depth++] = path->operands[site].addend;
		fetches[site].from_user = from_user && !path->set->is_in_program;
	}
	column->type = TYPE_TEXT;
	column->kind = KIND_TEXT;
	column->symbols = NULL;
	column->read_test = NULL;
	column->stride = 0;
	column->parts[0] = intern(machine, path->set, &model);
	column->part_count = 1;
}

static bool same_storage(const struct type_facts *a, const struct type_facts *b)
{
	return a->size == b->size && a->is_signed == b->is_signed;
}

const char *operand_spell(struct machine *machine, const struct operand *operand)
{
	if (operand->spelled.name.base)
		return type_name_spell(machine, operand->spelled.name);
	if (operand->type.btf)
		return types_spell(machine, operand->type);
	if (operand->facts.is_signed)
		return "long";
	return operand->facts.size == WIDE ? "u64" : "u32";
}

/* Takes from the sites what they agree on, and tells whether one part will do. */
static bool declare(struct machine *machine, struct probe_column *column,
		    const struct operand **typical)
{
	const struct probe_path *path = column->path;
	bool stored_alike = true, declared_alike = true;

	column->type = TYPE_UNSIGNED;
	for (size_t site = 0; site < path->set->sites; site++) {
		const struct operand *operand = &path->operands[site];

		if (operand->facts.category == C_VOID)
			continue;
		if (!*typical) {
			*typical = operand;
			column->kind = operand->facts.kind;
		}
		stored_alike &= same_storage(&operand->facts, &(*typical)->facts);
		declared_alike &= operand->type.id == (*typical)->type.id &&
				  (operand->type.btf == (*typical)->type.btf ||
				   operand->facts.kind != KIND_ENUM);
		if (operand->facts.kind != column->kind)
			column->kind = KIND_NUMBER;
		if (operand->facts.is_signed)
			column->type = TYPE_SIGNED;
	}
	if (!*typical)
		column->declared = "void";
	else if (declared_alike)
		column->declared = operand_spell(machine, *typical);
	else
		column->declared = column->type == TYPE_SIGNED ? "long" : "u64";
	if (column->kind == KIND_ENUM && declared_alike && *typical)
		column->symbols = types_symbols(machine, (*typical)->type);
	else if (column->kind == KIND_ENUM)
		column->kind = KIND_NUMBER;
	return stored_alike;
}

static struct probe_column *blank_column(struct machine *machine, const char *name,
					 const struct probe_path *path)
{
	struct probe_column *column = NEW(&machine->arena, struct probe_column);

	column->name = name;
	column->path = arena_copy(&machine->arena, path, sizeof(*path));
	return column;
}

struct probe_column *column_new(struct machine *machine, const char *name,
				const struct probe_path *path, bool as_text)
{
	struct probe_column *column = blank_column(machine, name, path);
	const struct operand *typical = NULL;
	bool stored_alike = declare(machine, column, &typical);

	if (!typical)
		return column;
	if (as_text) {
		add_text_part(machine, column, false);
	} else if (stored_alike) {
		add_part(machine, column, typical->facts.size, typical->facts.is_signed, "");
	} else {
		add_part(machine, column, WIDE, column->type == TYPE_SIGNED, "");
		add_part(machine, column, sizeof(int32_t), true, "_int");
		add_part(machine, column, sizeof(int16_t), true, "_short");
		add_part(machine, column, sizeof(int8_t), true, "_char");
	}
	return column;
}

static const struct field *pointer_field(struct machine *machine, const struct probe_path *path,
					 const char *name, bool of_place)
{
	struct fetch *fetches = new_fetches(machine, path->set);
	struct field model = integer_model(machine, name, machine->long_size, false, fetches);

	model.kind = KIND_POINTER;
	for (size_t site = 0; site < path->set->sites; site++) {
		fetches[site] = path->operands[site].fetch;
		if (!of_place)
			continue;
		fetches[site].offsets[--fetches[site].depth] = 0;
		fetches[site].bit_width = fetches[site].bit_offset = 0;
	}
	return intern(machine, path->set, &model);
}

const struct field *column_last_pointer(struct machine *machine, const struct probe_path *path)
{
	return pointer_field(machine, path, path->stem, true);
}

struct probe_column *column_of_address(struct machine *machine, const char *name,
				       const struct probe_path *path, bool of_place)
{
	struct probe_column *column = blank_column(machine, name, path);
	struct fetch *fetches = new_fetches(machine, path->set);
	const struct field model =
		integer_model(machine, arena_printf(&machine->scratch, "%s_at", path->stem), WIDE,
			      false, fetches);
	bool has_offset = of_place;

	for (size_t site = 0; site < path->set->sites; site++) {
		const struct operand *operand = &path->operands[site];

		fetches[site] = zero;
		fetches[site].operand =
			(uint64_t)(of_place ? operand->fetch.offsets[operand->fetch.depth - 1]
					    : operand->addend);
		has_offset |= operand->addend != 0;
	}
	column->declared =
		arena_printf(&machine->arena, "%s%s", operand_spell(machine, path->operands),
			     of_place ? " *" : "");
	column->type = TYPE_UNSIGNED;
	column->kind = KIND_POINTER;
	column->parts[column->part_count++] = pointer_field(machine, path, path->stem, of_place);
	if (has_offset)
		column->parts[column->part_count++] = intern(machine, path->set, &model);
	return column;
}

/*
 * The kernel does not say that it failed to read a number. So the number is also taken for a
 * pointer to a string, far from any that there is. That field stays empty, unless the probe fails
 * on its way to the string: then it covers the fields after it. See codegen/fetched_text.c.
 */
const struct field *column_read_test(struct machine *machine, const struct probe_path *path)
{
	struct fetch *fetches = new_fetches(machine, path->set);
	const struct field model =
		text_model(arena_printf(&machine->scratch, "%s_read", path->stem), fetches);

	for (size_t site = 0; site < path->set->sites; site++) {
		struct fetch *fetch = &fetches[site];

		*fetch = path->operands[site].fetch;
		fetch->offsets[fetch->depth++] = -INT32_MAX;
		fetch->bit_width = fetch->bit_offset = 0;
		fetch->from_user = fetch->tests_read = true;
	}
	return intern(machine, path->set, &model);
}

const struct probe_column *column_text(struct machine *machine, const struct probe_column *column,
				       bool from_user, struct diag *diag)
{
	struct field_set *set = column->path->set;
	const char *whole =
		arena_printf(&machine->arena, "%sstr(%s)", from_user ? "user_" : "", column->name);
	const struct probe_column *known = field_set_followed(set, whole);
	struct probe_column *text;

	if (known)
		return known;
	for (size_t site = 0; site < set->sites; site++) {
		const struct type_facts *facts = &column->path->operands[site].facts;

		if (facts->category != C_CHARS &&
		    (facts->size < machine->long_size || facts->category == C_OTHER)) {
			diag_query(diag, NO_SPAN,
				   "\"%s\" has the type %s, which cannot point to text",
				   column->name,
				   operand_spell(machine, &column->path->operands[site]));
			return NULL;
		}
	}
	text = arena_copy(&machine->arena, column, sizeof(*column));
	text->name = whole;
	text->in_star = false;
	add_text_part(machine, text, from_user);
	LIST_PUSH(&machine->arena, set->followed, text);
	return text;
}

/* 4 or 16; or 0 if it is no IP address. What has no type is taken at the user's word. */
static unsigned address_bytes(const struct operand *operand)
{
	if (operand->spelled.name.stars)
		return operand->spelled.name.stars == 1 && operand->spelled.base.btf
			       ? types_address_bytes(operand->spelled.base)
			       : 0;
	if (!operand->type.btf && !operand->spelled.name.base)
		return sizeof(uint32_t);
	if (operand->facts.category == C_INTEGER)
		return operand->facts.size == sizeof(uint32_t) ? sizeof(uint32_t) : 0;
	return types_address_bytes(operand->type);
}

const struct probe_column *column_address(struct machine *machine,
					  const struct probe_column *column, struct diag *diag)
{
	const struct probe_path *path = column->path;
	const struct operand *operands = path->operands;
	unsigned bytes = address_bytes(operands), size = bytes < WIDE ? bytes : WIDE;
	struct probe_column *words;

	for (size_t site = 0; site < path->set->sites; site++) {
		if (!bytes || address_bytes(&operands[site]) != bytes ||
		    operands[site].facts.category != operands->facts.category) {
			diag_query(diag, NO_SPAN, "\"%s\" has the type %s, which is no IP address",
				   column->name, operand_spell(machine, &operands[site]));
			diag_hint(diag, "inet() takes an integer of 32 bits, an array of 4 or 16 "
					"bytes, or a struct in6_addr.");
			return NULL;
		}
	}
	if (operands->facts.category == C_INTEGER)
		return column;
	if (operands->facts.category == C_POINTER) {
		const struct probe_step step = { .kind = STEP_ELEMENT };

		column = column_step(machine, column, &step, diag);
		return column ? column_address(machine, column, diag) : NULL;
	}
	words = arena_copy(&machine->arena, column, sizeof(*column));
	words->type = TYPE_UNSIGNED;
	words->part_count = 0;
	for (unsigned at = 0; at < bytes; at += size) {
		struct fetch *fetches = new_fetches(machine, path->set);
		const struct field model = integer_model(machine, path->stem, size, false, fetches);

		for (size_t site = 0; site < path->set->sites; site++) {
			fetches[site] = operands[site].fetch;
			fetches[site].offsets[fetches[site].depth - 1] += at;
		}
		words->parts[words->part_count++] = intern(machine, path->set, &model);
	}
	return words;
}
