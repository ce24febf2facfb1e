#include "worker/artifacts/file/input_unpacker.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

enum { GZIP_WRAPPER = 16 };

struct Unpacker {
    ZSTD_DStream *zstd; /* NULL for gzip */
    z_stream gzip;
    bool between_members;
};

Unpacker *unpacker_new(Packing packing)
{
    Unpacker *unpacker = g_new0(Unpacker, 1);
    if (packing == PACKING_ZSTD ? !(unpacker->zstd = ZSTD_createDStream())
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

static const char *run_gzip(Unpacker *unpacker, BatchBytes *packed, char *room, size_t size, size_t *got)
{
    /* Tapes and some transfers pad a file with zeros. */
    while (unpacker->between_members && packed->size > 0 && *packed->data == 0)
        *packed = (BatchBytes){packed->data + 1, packed->size - 1};
    if (unpacker->between_members && packed->size == 0)
        return NULL;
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
    if (status == Z_OK || status == Z_BUF_ERROR)
        return NULL;
    return stream->msg ? stream->msg : zError(status);
}

static const char *run_zstd(Unpacker *unpacker, BatchBytes *packed, char *room, size_t size, size_t *got)
{
    if (unpacker->between_members && packed->size == 0)
        return NULL;
    ZSTD_inBuffer in = {packed->data, packed->size, 0};
    ZSTD_outBuffer out = {room, size, 0};
    size_t status = ZSTD_decompressStream(unpacker->zstd, &out, &in);
    *packed = (BatchBytes){packed->data + in.pos, packed->size - in.pos};
    *got = out.pos;
    unpacker->between_members = status == 0;
    return ZSTD_isError(status) ? ZSTD_getErrorName(status) : NULL;
}

const char *unpacker_run(Unpacker *unpacker, BatchBytes *packed, char *room, size_t size, size_t *got)
{
    *got = 0;
    return (unpacker->zstd ? run_zstd : run_gzip)(unpacker, packed, room, size, got);
}

bool unpacker_is_between_members(const Unpacker *unpacker)
{
    return unpacker->between_members;
}
