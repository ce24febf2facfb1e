/* frame.h: where the records of a JSON file begin and end. What is inside them is left to the parser. */
#pragma once
#include "worker/artifacts/file/document.h"

typedef enum {
    JSON_LINES,
    JSON_ARRAY,
    JSON_SEQUENCE, /* values one after another, each on any number of lines */
} JsonForm;

typedef struct {
    JsonForm form;
    size_t wrappers; /* the objects around the array */
} JsonFrame;

/* Where the value that begins at `at` ends, going by its quotes and brackets alone. NULL if not before `end`. */
const char *json_value_end(const char *at, const char *end);

/* Goes from the top of a file to its first record. `path` is NULL, or the keys that lead to the array, joined by dots.
 */
bool json_frame_open(JsonFrame *frame, const char *path, Input *input, GError **error);

/* For an array or a sequence. Its state is the JsonFrame. */
extern const DocumentFraming json_framing;
