#include "readplan/json.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "parser/limits.h"

/* An expression takes two levels for each of its own, and the code generator adds some. */
enum {
	DEEPEST = 4 * MOST_EXPRESSION_DEPTH,
	USUAL_DEPTH = 32,
};

struct json_object *document_begin(void)
{
	errno = 0;
	return json_object_new_object();
}

void document_end(struct json_object *document, struct buffer *out)
{
	const char *json = json_object_to_json_string_ext(
		document, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);

	if (document && json && errno != ENOMEM)
		buffer_puts(out, json);
	else
		out->failed = true;
	json_object_put(document);
}

static struct json_object *lacking_memory(struct json_object *value)
{
	json_object_put(value);
	errno = ENOMEM;
	return NULL;
}

struct json_object *put_member(struct json_object *object, const char *key,
			       struct json_object *value)
{
	return object && value && !json_object_object_add(object, key, value)
		       ? value
		       : lacking_memory(value);
}

struct json_object *put_item(struct json_object *object, const char *key, struct json_object *value)
{
	struct json_object *list = get_member(object, key);

	if (!list)
		list = put_member(object, key, json_object_new_array());
	return list && value && !json_object_array_add(list, value) ? value : lacking_memory(value);
}

static bool is_plain(struct text text)
{
	for (size_t at = 0, length; at < text.length; at += length) {
		uint32_t character;

		length =
			utf8_decode((struct text){ text.bytes + at, text.length - at }, &character);
		if (!length || !character)
			return false;
	}
	return true;
}

struct json_object *encode_text(struct text text)
{
	struct buffer hex = { 0 };
	struct json_object *object;

	if (is_plain(text))
		return json_object_new_string_len(text.length ? text.bytes : "", (int)text.length);
	for (size_t i = 0; i < text.length; i++)
		buffer_printf(&hex, "%02x", (unsigned char)text.bytes[i]);
	object = json_object_new_object();
	put_member(object, "hex", hex.failed ? NULL : json_object_new_string(buffer_text(&hex)));
	buffer_free(&hex);
	return object;
}

void put_string(struct json_object *object, const char *key, const char *string)
{
	if (string)
		put_member(object, key, encode_text(text_of(string)));
}

void put_number(struct json_object *object, const char *key, uint64_t number)
{
	if (number)
		put_member(object, key, json_object_new_uint64(number));
}

void put_flag(struct json_object *object, const char *key, bool flag)
{
	if (flag)
		put_member(object, key, json_object_new_boolean(true));
}

/* A value with no name is left out, which no decoder accepts. */
void put_name(struct json_object *object, const char *key, struct enum_names names, size_t value)
{
	put_string(object, key, value < names.count ? names.items[value] : NULL);
}

/*
 * json-c 0.16 goes on after a failed allocation, and later crashes or cuts a string short. So it
 * gets one key or one value at a time, and errno is looked at in between.
 */
static enum decoding parse(struct text json, int depth, struct json_object **document)
{
	struct json_tokener *tokener = json_tokener_new_ex(depth);
	enum json_tokener_error error = json_tokener_continue;
	bool has_memory = tokener != NULL;
	size_t at = 0;

	while (has_memory && error == json_tokener_continue && at < json.length) {
		size_t length = 1;

		while (at + length < json.length && !strchr(",:", json.bytes[at + length - 1]))
			length++;
		errno = 0;
		*document = json_tokener_parse_ex(tokener, json.bytes + at, (int)length);
		has_memory = errno != ENOMEM;
		error = json_tokener_get_error(tokener);
		at += json_tokener_get_parse_end(tokener);
	}
	if (tokener)
		json_tokener_free(tokener);
	if (!has_memory)
		return DECODING_NO_MEMORY;
	/* A tokener's cost grows with the depth that it allows. */
	if (error == json_tokener_error_depth && depth < DEEPEST)
		return parse(json, DEEPEST, document);
	return *document && at == json.length ? DECODED : DECODING_INVALID;
}

static void decode_and_compare(struct decoder *decoder,
			       struct json_object *(*decode)(struct decoder *,
							     const struct json_object *))
{
	/* That is what a jump means, unless decoder_require() says otherwise. */
	decoder->outcome = DECODING_NO_MEMORY;
	if (setjmp(decoder->failed))
		return;
	decoder->again = decode(decoder, decoder->document);
	if (!decoder->again || errno == ENOMEM)
		return;
	decoder_require(decoder, json_object_equal(decoder->document, decoder->again));
	decoder->outcome = DECODED;
}

enum decoding document_decode(struct decoder *decoder, struct text json,
			      struct json_object *(*decode)(struct decoder *,
							    const struct json_object *))
{
	jmp_buf *outer = decoder->arena->exhausted;

	decoder->outcome = parse(json, USUAL_DEPTH, &decoder->document);
	decoder->arena->exhausted = &decoder->failed;
	if (decoder->outcome == DECODED)
		decode_and_compare(decoder, decode);
	decoder->arena->exhausted = outer;
	json_object_put(decoder->document);
	json_object_put(decoder->again);
	return decoder->outcome;
}

void decoder_require(struct decoder *decoder, bool holds)
{
	if (holds)
		return;
	decoder->outcome = DECODING_INVALID;
	longjmp(decoder->failed, 1);
}

struct json_object *get_member(const struct json_object *object, const char *key)
{
	return json_object_object_get(object, key);
}

struct json_object *get_item(const struct json_object *object, const char *key, size_t index)
{
	const struct json_object *list = get_member(object, key);

	return json_object_is_type(list, json_type_array) ? json_object_array_get_idx(list, index)
							  : NULL;
}

struct text decode_text(struct decoder *decoder, struct json_object *value)
{
	struct json_object *hex = get_member(value, "hex"), *string = hex ? hex : value;
	size_t length = (size_t)json_object_get_string_len(string);
	char *bytes;

	decoder_require(decoder, json_object_is_type(string, json_type_string));
	bytes = arena_text(decoder->arena, json_object_get_string(string), length);
	if (!hex)
		return (struct text){ bytes, length };
	length /= 2;
	for (size_t i = 0; i < length; i++) {
		const char digits[] = { bytes[2 * i], bytes[2 * i + 1], '\0' };

		bytes[i] = (char)strtoul(digits, NULL, 16);
	}
	bytes[length] = '\0';
	return (struct text){ bytes, length };
}

const char *need_string(struct decoder *decoder, const struct json_object *object, const char *key)
{
	return decode_text(decoder, get_member(object, key)).bytes;
}

const char *get_string(struct decoder *decoder, const struct json_object *object, const char *key)
{
	return get_member(object, key) ? need_string(decoder, object, key) : NULL;
}

uint64_t get_number(struct decoder *decoder, const struct json_object *object, const char *key,
		    uint64_t most)
{
	uint64_t number = json_object_get_uint64(get_member(object, key));

	decoder_require(decoder, number <= most);
	return number;
}

bool get_flag(const struct json_object *object, const char *key)
{
	return json_object_get_boolean(get_member(object, key));
}

size_t get_name(struct decoder *decoder, const struct json_object *object, const char *key,
		struct enum_names names)
{
	const char *name = need_string(decoder, object, key);
	size_t value = 0;

	while (value < names.count && !(names.items[value] && !strcmp(names.items[value], name)))
		value++;
	decoder_require(decoder, value < names.count);
	return value;
}
