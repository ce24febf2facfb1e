/* value_parse.h: scalar_parse(), for text whose way of writing numbers and dates is known. */
#pragma once
#include "common/value_text.h"

/* All zeros knows nothing. */
typedef struct {
    char decimal_separator; /* '.' or ',', and then the other may group thousands; or 0 */
    bool point_may_group;   /* with no decimal_separator: 1.234 is as doubtful as 1,234 */
    const char *date_format;
} Notation;

typedef enum { PARSE_OK, PARSE_INVALID, PARSE_AMBIGUOUS, PARSE_OUT_OF_RANGE, PARSE_ROUNDED } ParseResult;

/* The error's code is the ParseResult. */
bool scalar_parse_as(const Notation *notation, BatchType type, BatchBytes text, BatchValue *value, GError **error);

/* Drops white space from both ends, no-break spaces too. */
BatchBytes text_trim(BatchBytes text);

/* The two halves of scalar_parse_as(). The text is trimmed. */
ParseResult number_parse(const Notation *notation, BatchType type, BatchBytes text, BatchValue *value);
ParseResult date_parse(const char *format, BatchType type, BatchBytes text, BatchValue *value);
