/* lines.h: an input as lines. LF, CRLF and a lone CR each end one; or they have the input's record length. */
#pragma once
#include "worker/artifacts/batchyard.h"
#include "worker/artifacts/file/input.h"

/* Consumes a line, and sets the item's line and its raw text, which is in the window and has no line end. A line that
 * is not of the file's encoding, or a last record that is too short, is BATCH_READ_BAD. */
BatchRead input_next_line(Input *input, BatchItem *item, GError **error);

/* The same, but it passes over lines of nothing but white space, and counts them for the log. */
BatchRead input_next_filled_line(Input *input, BatchItem *item, GError **error);

/* Passes over that many lines, whatever is in them, or over all if there are fewer. */
bool input_pass_lines(Input *input, uint64_t count, GError **error);

/* An InputFormat's skip_to, for records that are lines. */
bool input_skip_lines_to(const void *unused, Input *input, uint64_t offset, GError **error);

/* For the bad line that was just consumed: if it looks like a total at the end, the hint names `skip-last-lines`. */
void input_hint_at_footer(const Input *input, BatchBytes line, GError *error);
