/* frame.h: all of a file but its records: what stands around and between them, and how its bytes are stored. */
#pragma once
#include "worker/artifacts/file/output.h"
#include "worker/artifacts/file/output/compressor.h"
#include "worker/artifacts/file/output/trailer.h"

typedef struct {
    OutputFormat format;
    OutputEncoder encoder;
    Trailer *trailer;       /* or NULL */
    Compressor *compressor; /* or NULL */

    /* Already encoded. */
    GString *empty_head; /* of a file with no records */
    GString *separator;
    GString *tail;
} OutputFrame;

/* Takes the format's `self`. Clear the frame whether or not this fails. */
bool output_frame_init(OutputFrame *frame, BatchContext *ctx, const OutputFormat *format, GError **error);
void output_frame_clear(OutputFrame *frame);

/* Encodes what the format has appended from `start` on. */
static inline bool output_frame_encode(OutputFrame *frame, GString *text, size_t start, GError **error)
{
    return !frame->encoder.converter || frame->format.encodes_itself ||
           output_convert(&frame->encoder, text, start, error);
}

/* These append what comes before the first record, and after the last. */
bool output_frame_head(OutputFrame *frame, const BatchSchema *fields, GString *bytes, GError **error);
bool output_frame_end(OutputFrame *frame, const Tally *tally, GString *bytes, GError **error);
