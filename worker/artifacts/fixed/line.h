/* line.h: a row of values as a fixed-width record. */
#pragma once
#include "worker/artifacts/fixed/layout.h"

/* Appends the fields in the file's encoding, and fills the record up to its record-length. The values have their
 * columns' types, except that a date may already be text. Fails with batch.data.value. */
bool fixed_append_fields(Layouts *layouts, const Layout *layout, const BatchValue *values, GString *bytes,
                         GError **error);

/* The same for a line of text, which is a record by itself. */
bool fixed_append_text(Layouts *layouts, const char *text, GString *bytes, GError **error);
