#include "worker/artifacts/file/output/frame.h"

#include "common/error.h"

bool output_frame_head(OutputFrame *frame, const BatchSchema *fields, GString *bytes, GError **error)
{
    const OutputFormat *format = &frame->format;
    output_encoder_begin(&frame->encoder, format->wants_bom, bytes);
    size_t start = bytes->len;
    if ((!format->head || format->head(format->self, fields, bytes, error)) &&
        output_frame_encode(frame, bytes, start, error))
        return true;
    g_prefix_error(error, "in the header, ");
    return false;
}

static bool append_trailer(OutputFrame *frame, const Tally *tally, GString *bytes, GError **error)
{
    const OutputFormat *format = &frame->format;
    if (tally->count > 0)
        g_string_append_len(bytes, frame->separator->str, (gssize)frame->separator->len);
    size_t start = bytes->len;
    if (!trailer_fill(frame->trailer, tally, &frame->encoder, bytes, error))
        return false;
    size_t size = bytes->len - start;
    if (format->record_length > 0 && size > format->record_length)
        return fail(error, "batch.data.value", "it has %zu bytes, but the record-length is %zu", size,
                    format->record_length);
    start = bytes->len;
    for (; size < format->record_length; size++)
        g_string_append_c(bytes, ' ');
    g_string_append(bytes, format->line_end ? format->line_end : format->separator ? "" : "\n");
    return output_encode(&frame->encoder, bytes, start, error);
}

bool output_frame_end(OutputFrame *frame, const Tally *tally, GString *bytes, GError **error)
{
    if (frame->trailer && !append_trailer(frame, tally, bytes, error)) {
        g_prefix_error(error, "in the property \"trailer\", ");
        return false;
    }
    g_string_append_len(bytes, frame->tail->str, (gssize)frame->tail->len);
    return true;
}

/* Ends an empty file, so that a trailer which can't be written is refused before any row is read. */
static bool try_trailer(OutputFrame *frame, GError **error)
{
    const Tally nothing = {0};
    g_autoptr(GString) text = g_string_new(NULL);
    if (!output_frame_end(frame, &nothing, text, error))
        return false;
    return !frame->format.check_trailer ||
           (trailer_fill(frame->trailer, &nothing, &(OutputEncoder){0}, g_string_truncate(text, 0), error) &&
            frame->format.check_trailer(frame->format.self, g_string_truncate(text, text->len)->str, error));
}

bool output_frame_init(OutputFrame *frame, BatchContext *ctx, const OutputFormat *format, GError **error)
{
    Compression compression = compression_of(batch_property(ctx, "file"));
    *frame = (OutputFrame){
        .format = *format,
        .compressor = compression == COMPRESSION_NONE ? NULL : compressor_new(compression),
        .empty_head = g_string_new(NULL),
        .separator = g_string_new(format->separator),
        .tail = g_string_new(format->tail),
    };
    if (!output_encoder_init(&frame->encoder, batch_property(ctx, "encoding"), error) ||
        !output_frame_head(frame, NULL, frame->empty_head, error) ||
        !output_encode(&frame->encoder, frame->separator, 0, error) ||
        !output_encode(&frame->encoder, frame->tail, 0, error))
        return false;
    const char *trailer = batch_property(ctx, "trailer");
    if (!trailer)
        return true;
    frame->trailer = trailer_new(trailer, batch_property(ctx, "columns"), error);
    if (frame->trailer && format->written)
        trailer_trust_names(frame->trailer);
    return frame->trailer && try_trailer(frame, error);
}

void output_frame_clear(OutputFrame *frame)
{
    if (frame->format.free)
        frame->format.free(frame->format.self);
    output_encoder_clear(&frame->encoder);
    trailer_free(frame->trailer);
    compressor_free(frame->compressor);
    g_string_free(frame->empty_head, true);
    g_string_free(frame->separator, true);
    g_string_free(frame->tail, true);
}
