/* document.h: steps through an input whose records are parts of one whole, as in JSON and XML. */
#pragma once
#include "worker/artifacts/batchyard.h"
#include "worker/artifacts/file/input.h"

/* Where a format's records begin and end. Consuming one takes the input to the start of the next, or else checks and
 * consumes the end of the file. So reading can begin at any record, and a range that ends at one is whole. */
typedef struct {
    /* Brings the next record into the window, at its start. It is empty if there are no more. */
    bool (*find)(void *state, Input *input, BatchBytes *record, GError **error);
    /* Goes on from the end of a record. */
    bool (*pass_gap)(void *state, Input *input, GError **error);
} DocumentFraming;

/* Sets the item's value from its raw text, which is UTF-8. */
typedef BatchRead (*DocumentParse)(void *parser, BatchItem *item, GError **error);

/* A FileFormat's read and skip_to. */
BatchRead document_read(const DocumentFraming *framing, void *state, DocumentParse parse, void *parser, Input *input,
                        BatchItem *item, GError **error);
bool document_skip_to(const DocumentFraming *framing, void *state, Input *input, uint64_t offset, GError **error);

/* The rest is for a framing. Errors name no place: the input is left at the line that they are about. */

/* Consumes the window up to there, and counts its lines. */
void document_advance(Input *input, const char *to);

static inline bool is_document_space(char byte)
{
    return (byte == ' ') | (byte == '\t') | is_line_end(byte);
}

static inline const char *after_document_space(const char *at, const char *end)
{
    while (at < end && is_document_space(*at))
        at++;
    return at;
}

/* The window is empty afterwards only if the input is exhausted. */
bool document_skip_space(Input *input, GError **error);

/* For a part that does not end in the window, and that a message would call `what`. Fails with batch.io if there is no
 * more, or if the part is over the limit. */
bool document_lengthen(Input *input, const char *what, GError **error);

/* Raises batch.io: the file ends before `what` does. */
bool document_fail_cut(const char *what, GError **error);
