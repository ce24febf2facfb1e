/* number.h: reads the numbers that fixed-width files store without their point. All fail with batch.data.value. */
#pragma once
#include "worker/artifacts/columns.h"

/* Trimmed text: digits, perhaps with a sign before or after them. A point that is there all the same is honoured. */
bool number_from_implied(const Column *column, BatchBytes text, BatchValue *value, GError **error);

/* Trimmed text, whose last character holds the sign as well as a digit. */
bool number_from_zoned_text(const Column *column, BatchBytes text, BatchValue *value, GError **error);

/* Stored bytes. A field of nothing but spaces, or of zero bytes, is null. */
bool number_from_zoned_ebcdic(const Column *column, BatchBytes stored, BatchValue *value, GError **error);
bool number_from_packed(const Column *column, BatchBytes stored, char space, BatchValue *value, GError **error);
