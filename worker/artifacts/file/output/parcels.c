#include "worker/artifacts/file/output/parcels.h"

#include <errno.h>

/* Stored little-endian. The hash is of all that follows it in the parcel. */
typedef struct {
    uint64_t hash;
    uint64_t attempt, text_start; /* so that a sound parcel in the wrong place is noticed */
    uint32_t text_size, text_crc;
    uint64_t piece_size;
} Label;

/* A place between parcels. */
typedef struct {
    uint64_t length; /* of the text before it */
    Segment stored;
} Seam;

struct ParcelWriter {
    SegmentWriter *segment;
    Compressor *compressor;
    uint64_t attempt;
    GString *parcel;
    GString *pending; /* text that is in no parcel yet */

    /* Lengths of the text. The last position may yet be rolled back. One that a write has followed has committed. */
    uint64_t packed, committed, marked;
    GArray *seams; /* where those two were at each flush */
};

ParcelWriter *parcel_writer_new(SegmentWriter *segment, Compressor *compressor)
{
    ParcelWriter *parcels = g_new(ParcelWriter, 1);
    *parcels = (ParcelWriter){.segment = segment,
                              .compressor = compressor,
                              .parcel = g_string_new(NULL),
                              .pending = g_string_new(NULL),
                              .seams = g_array_new(false, false, sizeof(Seam))};
    return parcels;
}

void parcel_writer_free(ParcelWriter *parcels)
{
    if (!parcels)
        return;
    g_string_free(parcels->parcel, true);
    g_string_free(parcels->pending, true);
    g_array_unref(parcels->seams);
    g_free(parcels);
}

static Seam last_seam(const ParcelWriter *parcels)
{
    const GArray *seams = parcels->seams;
    return seams->len > 0 ? g_array_index(seams, Seam, seams->len - 1) : (Seam){.stored.attempt = parcels->attempt};
}

bool parcel_writer_rewind(ParcelWriter *parcels, Segment *start)
{
    parcels->attempt = start->attempt;
    parcels->packed = parcels->committed = parcels->marked = start->length;
    g_string_truncate(parcels->pending, 0);
    while (last_seam(parcels).length > start->length)
        g_array_set_size(parcels->seams, parcels->seams->len - 1);
    *start = last_seam(parcels).stored;
    errno = EIO;
    return last_seam(parcels).length == parcels->packed;
}

static uint64_t hash_of(const GString *parcel)
{
    return GUINT64_TO_LE(hash_bytes(parcel->str + sizeof(uint64_t), parcel->len - sizeof(uint64_t)));
}

static bool write_parcel(ParcelWriter *parcels, const char *text, size_t size)
{
    GString *parcel = g_string_set_size(parcels->parcel, sizeof(Label));
    TextCheck check = compressor_piece(parcels->compressor, (BatchBytes){text, size}, parcel);
    Label label = {.attempt = GUINT64_TO_LE(parcels->attempt),
                   .text_start = GUINT64_TO_LE(parcels->packed),
                   .text_size = GUINT32_TO_LE((uint32_t)size),
                   .text_crc = GUINT32_TO_LE(check.crc),
                   .piece_size = GUINT64_TO_LE(parcel->len - sizeof label)};
    memcpy(parcel->str, &label, sizeof label);
    label.hash = hash_of(parcel);
    memcpy(parcel->str, &label, sizeof label);
    parcels->packed += size;
    return segment_writer_add(parcels->segment, parcel->str, parcel->len);
}

/* Packs the pending text up to that length. */
static bool pack(ParcelWriter *parcels, uint64_t length)
{
    uint64_t start = parcels->packed;
    while (parcels->packed < length)
        if (!write_parcel(parcels, parcels->pending->str + (parcels->packed - start),
                          MIN(length - parcels->packed, PARCEL_TEXT_SIZE)))
            return false;
    g_string_erase(parcels->pending, 0, (gssize)(parcels->packed - start));
    return true;
}

bool parcel_writer_add_head(ParcelWriter *parcels, const char *text, size_t size)
{
    g_string_append_len(parcels->pending, text, (gssize)size);
    return pack(parcels, size);
}

bool parcel_writer_add(ParcelWriter *parcels, const char *text, size_t size)
{
    parcels->committed = parcels->marked;
    uint64_t ready = parcels->committed - MIN(parcels->committed, parcels->packed);
    if (ready >= PARCEL_TEXT_SIZE && !pack(parcels, parcels->committed - ready % PARCEL_TEXT_SIZE))
        return false;
    g_string_append_len(parcels->pending, text, (gssize)size);
    return true;
}

Segment parcel_writer_mark(ParcelWriter *parcels)
{
    parcels->marked = parcels->packed + parcels->pending->len;
    return (Segment){.attempt = parcels->attempt, .length = parcels->marked};
}

static bool make_seam(ParcelWriter *parcels, uint64_t length)
{
    if (length <= last_seam(parcels).length)
        return true;
    if (!pack(parcels, length))
        return false;
    Seam seam = {length, segment_writer_result(parcels->segment)};
    g_array_append_val(parcels->seams, seam);
    return true;
}

bool parcel_writer_flush(ParcelWriter *parcels)
{
    return make_seam(parcels, parcels->committed) && make_seam(parcels, parcels->marked);
}

void parcel_reader_open(ParcelReader *reader, FILE *file, uint64_t attempt)
{
    *reader = (ParcelReader){.file = file, .attempt = attempt, .parcel = g_string_new(NULL)};
}

void parcel_reader_clear(ParcelReader *reader)
{
    if (!reader->parcel)
        return;
    (void)fclose(reader->file);
    g_string_free(reader->parcel, true);
    *reader = (ParcelReader){0};
}

static bool read_more(ParcelReader *reader, size_t size)
{
    size_t start = reader->parcel->len;
    char *room = g_string_set_size(reader->parcel, start + size)->str + start;
    errno = ENODATA;
    return fread(room, 1, size, reader->file) == size;
}

bool parcel_reader_next(ParcelReader *reader, BatchBytes *piece, TextCheck *check)
{
    Label label;
    GString *parcel = g_string_truncate(reader->parcel, 0);
    if (!read_more(reader, sizeof label))
        return false;
    memcpy(&label, parcel->str, sizeof label);
    /* No sound piece is that long. */
    if (!read_more(reader, MIN(GUINT64_FROM_LE(label.piece_size), 2 * (uint64_t)PARCEL_TEXT_SIZE)))
        return false;
    errno = ENODATA;
    if (label.hash != hash_of(parcel) || GUINT64_FROM_LE(label.attempt) != reader->attempt ||
        GUINT64_FROM_LE(label.text_start) != reader->length)
        return false;
    *piece = (BatchBytes){parcel->str + sizeof label, parcel->len - sizeof label};
    *check = (TextCheck){GUINT32_FROM_LE(label.text_size), GUINT32_FROM_LE(label.text_crc)};
    reader->length += check->size;
    return true;
}
