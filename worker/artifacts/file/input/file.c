#include "worker/artifacts/file/input/file.h"

#include <string.h>

#include "common/error.h"
#include "worker/artifacts/file/input/decoder.h"
#include "worker/artifacts/file/input/stored.h"
#include "worker/artifacts/file/input/tail.h"

enum { STORED_BLOCK = 64 * 1024, ENTRY_SPACING = 256 * 1024 };

struct InputFile {
    const char *name, *encoding;
    const InputReading *reading;
    StoredFile *stored;
    uint64_t stored_end; /* where the lines that are passed over begin, or UINT64_MAX */
    uint64_t mark_size;  /* of the byte order mark */

    /* All the rest is for other encodings than UTF-8. */
    Decoder *decoder;
    GArray *entries;  /* of InputEntry, in order */
    GString *block;   /* the text decoded last */
    InputEntry ahead; /* where that block ends */
    bool drained;     /* it is the last */
};

typedef struct {
    const char *bytes;
    size_t size;
    const char *meaning;
} Signature;

static const Signature byte_order_marks[] = {
    {"\xef\xbb\xbf", 3, "UTF-8"}, {"\xff\xfe\0\0", 4, "UTF-32LE"}, {"\0\0\xfe\xff", 4, "UTF-32BE"},
    {"\xff\xfe", 2, "UTF-16LE"},  {"\xfe\xff", 2, "UTF-16BE"},     {0},
};

static const Signature other_formats[] = {
    {"\x1f\x8b\x08", 3, "compressed twice"},
    {"\x28\xb5\x2f\xfd", 4, "compressed twice"},
    {"\xfd\x37zXZ", 5, "compressed with xz"},
    {"BZh91AY&SY", 10, "compressed with bzip2"},
    {"PK\3\4", 4, "a zip archive or a workbook"},
    {"\xd0\xcf\x11\xe0\xa1\xb1", 6, "an Excel workbook or a like document"},
    {0},
};

static const Signature *find_signature(const Signature *table, const char *head, size_t size)
{
    for (; table->bytes; table++)
        if (size >= table->size && memcmp(head, table->bytes, table->size) == 0)
            return table;
    return NULL;
}

static bool read_stored(InputFile *file, uint64_t offset, char *room, size_t size, size_t *got, GError **error)
{
    return stored_read(file->stored, offset, room, MIN(size, file->stored_end - MIN(offset, file->stored_end)), got,
                       error);
}

static bool inspect_head(InputFile *file, GError **error)
{
    char head[16];
    size_t size;
    if (!read_stored(file, 0, head, sizeof head, &size, error))
        return false;
    const Signature *format = find_signature(other_formats, head, size);
    if (format)
        return fail(error, "batch.io", "cannot read \"%s\": it is %s\nhint: Unpack it, or save it as plain text.",
                    file->name, format->meaning);
    const Signature *mark = find_signature(byte_order_marks, head, size);
    /* Packed digits may look like one. */
    if (mark && (!file->reading->record_length || encoding_is_utf8(file->encoding))) {
        file->encoding = mark->meaning;
        file->mark_size = mark->size;
    }
    return true;
}

static bool choose_decoder(InputFile *file, GError **error)
{
    return file->reading->stored_bytes || encoding_is_utf8(file->encoding) ||
           (file->decoder = decoder_new(file->encoding, error));
}

bool input_file_suggest_encoding(InputFile *file, const char *encoding, GError **error)
{
    if (file->reading->encoding || file->mark_size || file->decoder)
        return true;
    file->encoding = g_intern_string(encoding);
    return choose_decoder(file, error);
}

static bool cut_tail(InputFile *file, GError **error)
{
    return file->reading->skip_last_lines == 0 ||
           input_tail_find(file->stored, file->reading, file->encoding, file->mark_size, &file->stored_end, error);
}

InputFile *input_file_open(const char *name, const InputReading *reading, GError **error)
{
    InputFile *file = g_new(InputFile, 1);
    *file = (InputFile){.name = name,
                        .reading = reading,
                        .stored_end = UINT64_MAX,
                        .encoding = reading->encoding ? reading->encoding : "UTF-8",
                        .entries = g_array_new(FALSE, FALSE, sizeof(InputEntry)),
                        .block = g_string_new(NULL)};
    if (!(file->stored = stored_open(reading->ctx, name, error)) || !inspect_head(file, error) ||
        !choose_decoder(file, error) || !cut_tail(file, error)) {
        input_file_free(file);
        return NULL;
    }
    file->ahead = (InputEntry){.stored = file->mark_size};
    g_array_append_val(file->entries, file->ahead);
    return file;
}

void input_file_free(InputFile *file)
{
    if (!file)
        return;
    stored_free(file->stored);
    decoder_free(file->decoder);
    g_array_unref(file->entries);
    g_string_free(file->block, TRUE);
    g_free(file);
}

static guint entry_index(const InputFile *file, uint64_t offset)
{
    guint index = file->entries->len - 1;
    while (g_array_index(file->entries, InputEntry, index).text > offset)
        index--;
    return index;
}

InputEntry input_file_entry_before(const InputFile *file, uint64_t offset)
{
    return g_array_index(file->entries, InputEntry, entry_index(file, offset));
}

void input_file_add_entry(InputFile *file, InputEntry entry)
{
    guint before = entry_index(file, entry.text);
    if (entry.text - g_array_index(file->entries, InputEntry, before).text >= ENTRY_SPACING)
        g_array_insert_val(file->entries, before + 1, entry);
}

static bool decode_block(InputFile *file, GError **error)
{
    g_autofree char *stored = g_malloc(STORED_BLOCK);
    size_t size;
    if (!read_stored(file, file->ahead.stored, stored, STORED_BLOCK, &size, error))
        return false;
    file->drained = size < STORED_BLOCK;
    file->ahead.stored += decoder_decode(file->decoder, stored, size, file->drained, file->block);
    file->ahead.text += file->block->len;
    if (decoder_is_stateless(file->decoder))
        input_file_add_entry(file, file->ahead);
    return true;
}

static bool read_decoded(InputFile *file, uint64_t offset, char *room, size_t size, size_t *got, GError **error)
{
    InputEntry entry = input_file_entry_before(file, offset);
    if (offset < file->ahead.text - file->block->len || entry.text > file->ahead.text) {
        decoder_reset(file->decoder);
        g_string_truncate(file->block, 0);
        file->ahead = entry;
        file->drained = false;
    }
    for (*got = 0; *got < size;) {
        if (offset + *got < file->ahead.text) {
            size_t left = file->ahead.text - (offset + *got), count = MIN(left, size - *got);
            memcpy(room + *got, file->block->str + file->block->len - left, count);
            *got += count;
        } else if (file->drained) {
            break;
        } else if (!decode_block(file, error)) {
            return false;
        }
    }
    return true;
}

bool input_file_read(InputFile *file, uint64_t offset, char *room, size_t size, size_t *got, GError **error)
{
    if (file->decoder)
        return read_decoded(file, offset, room, size, got, error);
    return read_stored(file, file->mark_size + offset, room, size, got, error);
}

bool input_file_check(InputFile *file, GError **error)
{
    return stored_check(file->stored, error);
}

uint64_t input_file_stamp(const InputFile *file)
{
    return stored_stamp(file->stored);
}

const char *input_file_encoding(const InputFile *file)
{
    return file->encoding;
}

LineEnds input_file_line_ends(const InputFile *file)
{
    bool ebcdic =
        file->reading->stored_bytes && !encoding_is_utf8(file->encoding) && encoding_is_ebcdic(file->encoding);
    return ebcdic ? (LineEnds){EBCDIC_LINE_FEED, EBCDIC_NEXT_LINE, EBCDIC_SPACE} : (LineEnds){'\n', '\n', ' '};
}

uint64_t input_file_size(const InputFile *file)
{
    uint64_t size = MIN(stored_size(file->stored), file->stored_end), unread = size - MIN(file->ahead.stored, size);
    if (file->ahead.text == 0)
        return unread;
    return file->ahead.text + (uint64_t)((double)unread * (double)file->ahead.text / (double)file->ahead.stored);
}

bool input_file_splittable(const InputFile *file)
{
    return !stored_is_compressed(file->stored) && (!file->decoder || decoder_is_stateless(file->decoder));
}
