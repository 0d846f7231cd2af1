/*
 * readplan/json.h - typed members of json-c's objects.
 *
 * A member that is zero, false, NULL or an empty list is left out, so a plan that was stored
 * before a member existed still reads. Text that is not UTF-8 is {"hex": "ff00"}.
 */
#ifndef READPLAN_JSON_H
#define READPLAN_JSON_H

#include <json-c/json.h>

#include "readplan/names.h"
#include "readplan/read_plan.h"

/*
 * Writing. json-c leaves parts out when memory runs out, and only errno tells. So all between
 * document_begin() and document_end() leaves errno at ENOMEM then, and takes NULL for an object.
 */
struct json_object *document_begin(void);

/* Frees `document`, after adding it to `out` or setting `out->failed`. */
void document_end(struct json_object *document, struct buffer *out);

/* These two take `value` over, and return it, or NULL. The second adds to the list `key`. */
struct json_object *put_member(struct json_object *object, const char *key,
			       struct json_object *value);
struct json_object *put_item(struct json_object *object, const char *key,
			     struct json_object *value);

struct json_object *encode_text(struct text text);
void put_string(struct json_object *object, const char *key, const char *string);
void put_number(struct json_object *object, const char *key, uint64_t number);
void put_flag(struct json_object *object, const char *key, bool flag);
void put_name(struct json_object *object, const char *key, struct enum_names names, size_t value);

/* Reading. A failure jumps out of document_decode(). */
struct decoder {
	struct arena *arena;
	union {
		struct program *program;
		struct read_plan *plan;
		struct stored_view *view;
	} into;
	jmp_buf failed;
	enum decoding outcome;
	struct json_object *document, *again;
};

/*
 * Parses `json` for `decode`, which fills `decoder->into` and returns that encoded anew. The two
 * must be equal, which refuses a member that is unknown or of the wrong type.
 */
enum decoding document_decode(struct decoder *decoder, struct text json,
			      struct json_object *(*decode)(struct decoder *,
							    const struct json_object *));

void decoder_require(struct decoder *decoder, bool holds);

/* NULL if it is not there. */
struct json_object *get_member(const struct json_object *object, const char *key);
struct json_object *get_item(const struct json_object *object, const char *key, size_t index);

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define EACH_ITEM(item, object, key)                                                               \
	for (size_t item##_index = 0; (item = get_item(object, key, item##_index)); item##_index++)
/* NOLINTEND(bugprone-macro-parentheses) */

struct text decode_text(struct decoder *decoder, struct json_object *value);
const char *get_string(struct decoder *decoder, const struct json_object *object, const char *key);
const char *need_string(struct decoder *decoder, const struct json_object *object, const char *key);
uint64_t get_number(struct decoder *decoder, const struct json_object *object, const char *key,
		    uint64_t most);
bool get_flag(const struct json_object *object, const char *key);
size_t get_name(struct decoder *decoder, const struct json_object *object, const char *key,
		struct enum_names names);

/* What commands_encode() and read_plan_encode() print. */
struct json_object *commands_document(const struct program *program);
struct json_object *read_plan_document(const struct read_plan *plan);

#endif
