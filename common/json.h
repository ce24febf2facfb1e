/* json.h: values to and from JSON. */
#pragma once
#include <glib.h>

#include "common/arena.h"
#include "common/value_type.h"

/* Decimals keep their digits, dates are ISO 8601 text. Returns false if there were bytes that are not UTF-8, which
 * become U+FFFD. */
bool json_append(GString *out, const BatchValue *value, bool indented);

/* Reads exactly one value, into the arena. Objects are maps with text keys, in their order.
 *
 * A number is an integer or a decimal, with the digits that it was written with. One that no decimal can hold is a
 * float if that loses no digit, as with 1e300, and otherwise batch.data.value. All else that is wrong is
 * batch.data.parse: bad syntax, a key given twice, text that is not Unicode, or nesting beyond MAX_VALUE_DEPTH. */
bool json_parse(BatchBytes text, Arena *arena, BatchValue *value, GError **error);

/* The error's code. */
typedef enum {
    JSON_UNFIT, /* the syntax is sound as far as it was read, but no value can hold it */
    JSON_BAD_SYNTAX,
    JSON_CUT, /* the text ends too soon */
} JsonFault;

/* The same for a stream of items, on the thread that may call batch_schema(). It allocates nothing of its own once it
 * is warm, and objects are records. Those whose keys no schema can hold are still maps: see key_schema.h. */
typedef struct JsonParser JsonParser;

typedef struct {
    void *(*alloc)(void *owner, size_t size); /* for the values; aligned to 8 bytes */
    /* Optional, for an outermost object. As batch_record(), which leaves room for the fields that a processor adds. */
    BatchValue *(*make_record)(void *owner, const BatchSchema *schema, BatchValue *record);
    void *owner;
    bool known_utf8;     /* the caller has checked the text */
    bool spells_numbers; /* a number directly in the outermost object or array is BATCH_BYTES, as it was written */
} JsonOptions;

JsonParser *json_parser_new(const JsonOptions *options);
void json_parser_free(JsonParser *parser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JsonParser, json_parser_free)

/* Strings may point into `text`, which must last as long as the value. */
bool json_parser_read(JsonParser *parser, BatchBytes text, BatchValue *value, GError **error);
