/* records.h: where each record of a fixed-width file ends. */
#pragma once
#include "worker/artifacts/file/input/lines.h"
#include "worker/artifacts/fixed/layout.h"

/* As input_next_filled_line(), without the Ctrl-Z that may end a file. A packed number is never taken for a line end.
 */
BatchRead records_next(const Layouts *layouts, Input *input, BatchItem *item, GError **error);

/* An InputFormat's skip_to for the same records. */
bool records_skip_to(const Layouts *layouts, Input *input, uint64_t offset, GError **error);

/* Whether a line soon after `input->next` is shorter than its layout, which shows that the file's lines were trimmed.
 */
bool records_look_trimmed(const Layouts *layouts, Input *input, bool *trimmed, GError **error);
