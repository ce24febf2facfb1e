/* json.h: values as JSON. */
#pragma once
#include <glib.h>

#include "common/value_type.h"

/* Decimals keep their digits, dates are ISO 8601 text, and bytes that are not UTF-8 become U+FFFD. */
void json_append(GString *out, const BatchValue *value, bool indented);
