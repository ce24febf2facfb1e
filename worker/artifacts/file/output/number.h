/* number.h: a number in a field of fixed width, as fixed-width records and trailers have them. */
#pragma once
#include "worker/artifacts/columns.h"
#include "worker/artifacts/file/output/encoder.h"

/* Appends an int, float or decimal as the column stores it, padded with zeros, and encoded. The width is in digits and
 * signs, or for a packed number in bytes. Nothing is ever rounded or cut: that fails with batch.data.value. */
bool output_number_append(OutputEncoder *encoder, const Column *column, size_t width, const BatchValue *number,
                          GString *bytes, GError **error);
