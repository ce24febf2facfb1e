#include "worker/artifacts/file/input/unpacker.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "common/error.h"

#define FETCH_HINT "\nhint: Fetch the file again."

enum { GZIP_WRAPPER = 16 };

struct Unpacker {
    ZSTD_DStream *zstd; /* NULL for gzip */
    z_stream gzip;
    bool between_members;
};

Unpacker *unpacker_new(Compression compression)
{
    Unpacker *unpacker = g_new0(Unpacker, 1);
    if (compression == COMPRESSION_ZSTD ? !(unpacker->zstd = ZSTD_createDStream())
                                        : inflateInit2(&unpacker->gzip, MAX_WBITS + GZIP_WRAPPER) != Z_OK)
        g_error("out of memory");
    return unpacker;
}

void unpacker_free(Unpacker *unpacker)
{
    if (unpacker && unpacker->zstd)
        ZSTD_freeDStream(unpacker->zstd);
    else if (unpacker)
        inflateEnd(&unpacker->gzip);
    g_free(unpacker);
}

static bool run_gzip(Unpacker *unpacker, BatchBytes *packed, char *room, size_t size, size_t *got, GError **error)
{
    /* Tapes and some transfers pad a file with zeros. */
    while (unpacker->between_members && packed->size > 0 && *packed->data == 0)
        *packed = (BatchBytes){packed->data + 1, packed->size - 1};
    if (unpacker->between_members && packed->size == 0)
        return true;
    z_stream *stream = &unpacker->gzip;
    stream->next_in = (const Bytef *)packed->data;
    stream->avail_in = packed->size;
    stream->next_out = (Bytef *)room;
    stream->avail_out = size;
    int status = inflate(stream, Z_NO_FLUSH);
    *packed = (BatchBytes){(const char *)stream->next_in, stream->avail_in};
    *got = size - stream->avail_out;
    unpacker->between_members = status == Z_STREAM_END;
    if (status == Z_STREAM_END)
        status = inflateReset(stream);
    return status == Z_OK || status == Z_BUF_ERROR ||
           fail(error, "batch.io", "its gzip stream is damaged: %s" FETCH_HINT,
                stream->msg ? stream->msg : zError(status));
}

static bool run_zstd(Unpacker *unpacker, BatchBytes *packed, char *room, size_t size, size_t *got, GError **error)
{
    if (unpacker->between_members && packed->size == 0)
        return true;
    ZSTD_inBuffer in = {packed->data, packed->size, 0};
    ZSTD_outBuffer out = {room, size, 0};
    size_t status = ZSTD_decompressStream(unpacker->zstd, &out, &in);
    *packed = (BatchBytes){packed->data + in.pos, packed->size - in.pos};
    *got = out.pos;
    unpacker->between_members = status == 0;
    /* The limit is the library's own. */
    if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge)
        return fail(error, "batch.io",
                    "its zstd stream needs a window of more than the limit of 128 MiB\nhint: Unpack it with `zstd -d "
                    "--long=31`, and read that, or compress it again without --long.");
    return !ZSTD_isError(status) ||
           fail(error, "batch.io", "its zstd stream is damaged: %s" FETCH_HINT, ZSTD_getErrorName(status));
}

bool unpacker_run(Unpacker *unpacker, BatchBytes *packed, char *room, size_t size, size_t *got, GError **error)
{
    *got = 0;
    return (unpacker->zstd ? run_zstd : run_gzip)(unpacker, packed, room, size, got, error);
}

bool unpacker_finish(const Unpacker *unpacker, GError **error)
{
    return unpacker->between_members ||
           fail(error, "batch.io", "its %s stream is cut off" FETCH_HINT, unpacker->zstd ? "zstd" : "gzip");
}
