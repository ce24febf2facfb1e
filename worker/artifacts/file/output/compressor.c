/* A piece of zstd is a frame. A piece of gzip is deflate blocks that end on a byte, so the whole file is one member:
 * some readers stop, without an error, at the end of the first. */
#include "worker/artifacts/file/output/compressor.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "common/text.h"

enum {
    GZIP_LEVEL = 4, /* nearly as small as the usual 6, in less than half the time */
    GZIP_MEMORY_LEVEL = 8,
    FLUSH_ROOM = 16, /* which deflateBound() leaves out */
};

struct Compressor {
    Compression compression;
    /* Made for the first piece, since many tasks have none. */
    z_stream gzip;
    ZSTD_CCtx *zstd;
};

void text_check_extend(TextCheck *check, TextCheck following)
{
    check->crc = (uint32_t)crc32_combine(check->crc, following.crc, (z_off_t)following.size);
    check->size += following.size;
}

Compressor *compressor_new(Compression compression)
{
    Compressor *compressor = g_new0(Compressor, 1);
    compressor->compression = compression;
    return compressor;
}

void compressor_free(Compressor *compressor)
{
    if (!compressor)
        return;
    deflateEnd(&compressor->gzip);
    ZSTD_freeCCtx(compressor->zstd);
    g_free(compressor);
}

/* Given room for the worst case, only a lack of memory stops either library. GLib aborts on that too. */
static void require(bool succeeded)
{
    if (!succeeded)
        g_error("out of memory while compressing");
}

static void append_gzip(z_stream *stream, BatchBytes text, GString *stored)
{
    require((stream->state ? deflateReset(stream)
                           : deflateInit2(stream, GZIP_LEVEL, Z_DEFLATED, -MAX_WBITS, GZIP_MEMORY_LEVEL,
                                          Z_DEFAULT_STRATEGY)) == Z_OK);
    size_t room = deflateBound(stream, text.size) + FLUSH_ROOM;
    stream->next_in = (const Bytef *)text.data;
    stream->avail_in = (uInt)text.size;
    stream->next_out = (Bytef *)text_reserve(stored, room);
    stream->avail_out = (uInt)room;
    require(deflate(stream, Z_SYNC_FLUSH) == Z_OK && stream->avail_out > 0);
    stored->len += room - stream->avail_out;
}

static void append_zstd(Compressor *compressor, BatchBytes text, GString *stored)
{
    if (!compressor->zstd) {
        compressor->zstd = ZSTD_createCCtx();
        require(compressor->zstd && !ZSTD_isError(ZSTD_CCtx_setParameter(compressor->zstd, ZSTD_c_checksumFlag, 1)));
    }
    size_t room = ZSTD_compressBound(text.size);
    size_t size = ZSTD_compress2(compressor->zstd, text_reserve(stored, room), room, text.data, text.size);
    require(!ZSTD_isError(size));
    stored->len += size;
}

TextCheck compressor_piece(Compressor *compressor, BatchBytes text, GString *stored)
{
    if (compressor->compression == COMPRESSION_ZSTD) {
        append_zstd(compressor, text, stored);
        return (TextCheck){.size = text.size};
    }
    append_gzip(&compressor->gzip, text, stored);
    return (TextCheck){text.size, (uint32_t)crc32_z(0, (const Bytef *)text.data, text.size)};
}

void compressor_begin(const Compressor *compressor, GString *stored)
{
    static const char header[] = {0x1f, (char)0x8b, Z_DEFLATED, 0, 0, 0, 0, 0, 0, 3}; /* no name or time; Unix */
    if (compressor->compression == COMPRESSION_GZIP)
        g_string_append_len(stored, header, sizeof header);
}

void compressor_end(const Compressor *compressor, TextCheck whole, GString *stored)
{
    static const char empty_last_block[] = {3, 0};
    if (compressor->compression != COMPRESSION_GZIP)
        return;
    uint32_t footer[] = {GUINT32_TO_LE(whole.crc), GUINT32_TO_LE((uint32_t)whole.size)};
    g_string_append_len(stored, empty_last_block, sizeof empty_last_block);
    g_string_append_len(stored, (const char *)footer, sizeof footer);
}
