#include "source/format.h"

#include "catalog/traits.h"
#include "source/file.h"

enum {
	COMMON_FIELDS = 4,
	AS_LONG = 0, /* the size of a type that follows the machine's */
};

/* The integer types of system-call arguments and of arrays, whose formats give no size. */
static const struct integer_type {
	unsigned size;
	bool is_signed;
	const char *names; /* each between commas */
} integer_types[] = {
	{ 1, false, ",u8,uint8_t,char,unsigned char,bool," },
	{ 1, true, ",s8,int8_t,signed char," },
	{ 2, false, ",u16,uint16_t,be16,le16,unsigned short,umode_t,old_uid_t,old_gid_t," },
	{ 2, true, ",s16,int16_t,short," },
	{ 4, false, ",u32,uint32_t,be32,le32,unsigned,unsigned int,uint,uid_t,gid_t,qid_t," },
	{ 4, true, ",s32,int32_t,int,pid_t,clockid_t,timer_t,mqd_t,key_t,key_serial_t,rwf_t," },
	{ 8, false, ",u64,uint64_t,be64,le64,unsigned long long," },
	{ 8, true, ",s64,int64_t,long long,loff_t," },
	{ AS_LONG, false, ",unsigned long,size_t,aio_context_t," },
	{ AS_LONG, true, ",long,off_t,ssize_t," },
};

static bool listed(const char *list, const char *name, size_t length)
{
	for (const char *comma = list; comma[1]; comma = strchr(comma + 1, ','))
		if (!strncmp(comma + 1, name, length) && comma[1 + length] == ',')
			return true;
	return false;
}

static bool name_listed(const char *list, const char *name)
{
	return listed(list, name, strlen(name));
}

/* Skips what does not change the size of a type or of its elements. */
static const char *bare_type(const char *declared)
{
	static const char *const prefixes[] = { "__data_loc ", "__rel_loc ", "const ", "__" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(declared, prefixes[i]))
			declared += strlen(prefixes[i]);
	return declared;
}

static const struct integer_type *find_integer_type(const char *declared)
{
	const char *type = bare_type(declared);
	size_t length = strcspn(type, "[");

	if (starts_with(type, "enum ")) {
		type = "unsigned";
		length = strlen(type);
	}
	for (size_t i = 0; i < ARRAY_SIZE(integer_types); i++)
		if (listed(integer_types[i].names, type, length))
			return &integer_types[i];
	return NULL;
}

unsigned integer_type_size(const char *name, unsigned long_size, bool *is_signed)
{
	const struct integer_type *type = find_integer_type(name);

	if (!type)
		return 0;
	*is_signed = type->is_signed;
	return type->size == AS_LONG ? long_size : type->size;
}

static bool is_integer_size(unsigned size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

bool argument_names_text(const char *name)
{
	return strstr(name, "name") || strstr(name, "path") ||
	       name_listed(",new_root,put_old,special,specialfile,uargs,_type,_description,_key,"
			   "_callout_info,fmt,",
			   name);
}

static void lay_out_array(const struct tep_format_field *from, unsigned long_size,
			  struct field *field)
{
	const struct integer_type *type = find_integer_type(field->declared);
	bool dynamic = from->flags & TEP_FIELD_IS_DYNAMIC;
	unsigned size = 1;

	if (type)
		size = type->size == AS_LONG ? long_size : type->size;
	else if (strchr(field->declared, '*'))
		size = long_size;
	else if (!dynamic && from->arraylen && is_integer_size(field->size / from->arraylen))
		size = field->size / from->arraylen;
	field->layout = dynamic ? LAYOUT_DYNAMIC_ARRAY : LAYOUT_ARRAY;
	field->element_size = field->value_size = size;
	if (type)
		field->is_signed = type->is_signed;
}

static void lay_out(const struct tep_format_field *from, unsigned long_size, struct field *field)
{
	const char *type = bare_type(field->declared);
	bool is_chars = starts_with(type, "char[") || !strcmp(type, "char");

	if (!(from->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC)) &&
	    is_integer_size(field->size)) {
		field->layout = LAYOUT_INTEGER;
		field->value_size = field->size;
	} else if (!is_chars) {
		lay_out_array(from, long_size, field);
	} else {
		field->kind = KIND_TEXT;
		field->element_size = field->value_size = 1;
		if (from->flags & TEP_FIELD_IS_DYNAMIC)
			field->layout = LAYOUT_DYNAMIC_TEXT;
		else
			field->layout = field->size ? LAYOUT_CHARS : LAYOUT_TRAILING_TEXT;
	}
}

/* Every argument is stored as an unsigned long, whatever it is. */
static void declare_argument(const struct event *event, struct field *field)
{
	const struct integer_type *type = find_integer_type(field->declared);

	field->is_split = event->fields.items[event->fields.count - 1]->is_split ||
			  (type && type->size > field->size);
	if (type) {
		if (type->size != AS_LONG && type->size < field->size)
			field->value_size = type->size;
		field->is_signed = type->is_signed;
	}
	if (starts_with(bare_type(field->declared), "cap_user_"))
		field->kind = KIND_POINTER;
	/* A few old calls declare their paths without const. */
	if (strcmp(bare_type(field->declared), "char *") != 0 ||
	    event_has_trait(event, TRAIT_COUNTED_BYTES))
		return;
	if (argument_names_text(field->name) || !strcmp(field->name, "type")) {
		field->pointee = POINTEE_USER_TEXT;
		field->kind = KIND_TEXT;
	}
}

static enum kind integer_kind(const struct event *event, const struct field *field)
{
	enum kind kind;

	if (field_kind_by_name(event, field, &kind))
		return kind;
	if (strchr(field->declared, '*'))
		return KIND_POINTER;
	return !strcmp(field->declared, "dev_t") ? KIND_DEVICE : KIND_NUMBER;
}

static bool is_task(const struct event *event, const struct field *field)
{
	if (!strcmp(field->name, "common_pid"))
		return true;
	/* To a system call, pid 0 is the caller or its group. */
	if (event->class == EVENT_SYSCALL || field->size != sizeof(int32_t))
		return false;
	return !strcmp(field->name, "pid") || ends_with(field->name, "_pid") ||
	       (!strcmp(field->declared, "pid_t") && !strstr(field->name, "gid"));
}

/* Only the print format that the kernel makes up for it gives an event probe away. */
static bool is_fetched_text(struct arena *arena, const struct tep_event *format,
			    const struct field *field)
{
	const char *print = format->print_fmt.format;

	return field->layout == LAYOUT_DYNAMIC_TEXT && print &&
	       (starts_with(print, " ") || starts_with(print, "(%lx")) &&
	       strstr(print, arena_printf(arena, " %s=\\\"%%s\\\"", field->name));
}

static struct field *convert_field(struct arena *arena, const struct event *event,
				   const struct tep_format_field *from, unsigned long_size)
{
	struct field *field = NEW(arena, struct field);

	field->name = arena_text(arena, from->name, strlen(from->name));
	field->declared = arena_text(arena, from->type, strlen(from->type));
	field->offset = (unsigned)from->offset;
	field->size = (unsigned)from->size;
	field->is_relative = from->flags & TEP_FIELD_IS_RELATIVE;
	field->is_signed = field->stored_signed = from->flags & TEP_FIELD_IS_SIGNED;
	lay_out(from, long_size, field);
	if (field->layout == LAYOUT_INTEGER) {
		field->kind = integer_kind(event, field);
		field->is_task = is_task(event, field);
	}
	if (event->fields.count < COMMON_FIELDS)
		return field;
	field->is_foreign_text = is_fetched_text(arena, from->event, field);
	if (strcmp(event->system, "syscalls") != 0)
		print_format_apply(arena, from->event, field);
	else if (field->layout == LAYOUT_INTEGER)
		declare_argument(event, field);
	return field;
}

static bool add_fields(struct arena *arena, struct event *event,
		       const struct tep_format_field *from, size_t most, unsigned long_size)
{
	struct field *field, *last_text = NULL;

	for (; from && event->fields.count < most; from = from->next) {
		if (!from->name || !from->type || from->offset < 0 || from->size < 0)
			return false;
		field = convert_field(arena, event, from, long_size);
		LIST_PUSH(arena, event->fields, field);
		if (field->is_foreign_text && last_text)
			last_text->next_text = field;
		if (field->is_foreign_text)
			last_text = field;
	}
	return true;
}

const struct event *format_convert(struct arena *arena, const struct tep_event *format,
				   unsigned long_size)
{
	struct event *event = NEW(arena, struct event);
	const struct field *pid;

	/* The library counts the fields only once it has read them all. */
	if (!format->name || !format->system || !format->format.nr_common ||
	    (format->format.fields && !format->format.nr_fields))
		return NULL;
	event->system = arena_text(arena, format->system, strlen(format->system));
	event->name = arena_text(arena, format->name, strlen(format->name));
	event->id = format->id;
	event->class = event_class_by_name(event);
	if (!add_fields(arena, event, format->format.common_fields, COMMON_FIELDS, long_size))
		return NULL;
	pid = event_field(event, "common_pid");
	if (event->fields.count < COMMON_FIELDS || !pid || pid->layout != LAYOUT_INTEGER)
		return NULL;
	return add_fields(arena, event, format->format.fields, SIZE_MAX, long_size) ? event : NULL;
}
