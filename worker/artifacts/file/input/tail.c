#include "worker/artifacts/file/input/tail.h"

#include <string.h>

#include "worker/artifacts/file/input/decoder.h"

enum { BLOCK_SIZE = 1024 * 1024, FIRST_BLOCK_SIZE = 4096 };

#define ALWAYS_BLANK " \t\r\n\x1a"

/* Going backwards. */
typedef struct {
    const InputReading *reading;
    uint64_t lines_left;
    bool filled; /* the blank lines at the end are behind us */
    char after;  /* the character seen last */
} Count;

/* Whether this character ends the last line that is kept. */
static bool ends_kept_line(Count *count, char character)
{
    const char *blank = count->reading->blank;
    bool ends_line = character == '\n' || (character == '\r' && count->after != '\n');
    count->after = character;
    count->filled |= !character || !(strchr(ALWAYS_BLANK, character) || (blank && strchr(blank, character)));
    return count->filled && ends_line && --count->lines_left == 0;
}

/* Part of a longer character comes out as anything but a line end, in every encoding. */
static char decode_alone(Decoder *decoder, char *unit, GString *text)
{
    decoder_decode(decoder, unit, decoder_unit(decoder), true, text);
    return text->str[0];
}

static bool find_lines(StoredFile *file, Count *count, Decoder *decoder, uint64_t top, uint64_t *tail, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *block = NULL;
    size_t unit = decoder_unit(decoder), got;
    *tail -= (*tail - top) % unit;
    for (size_t most = FIRST_BLOCK_SIZE; *tail > top; most = BLOCK_SIZE) {
        size_t size = MIN(most, *tail - top);
        block = g_realloc(block, size);
        if (!stored_read(file, *tail - size, block, size, &got, error))
            return false;
        for (; size > 0; size -= unit, *tail -= unit)
            if (ends_kept_line(count, decode_alone(decoder, block + size - unit, text)))
                return true;
    }
    return true;
}

/* Bytes that make no whole record stay, to be refused as such; but not a line end that was added to the file. */
static bool find_records(StoredFile *file, const InputReading *reading, uint64_t top, uint64_t *tail, GError **error)
{
    size_t rest = (*tail - top) % reading->record_length, got;
    char last[sizeof "\r\n"] = {0};
    if (rest < sizeof last && !stored_read(file, *tail - rest, last, rest, &got, error))
        return false;
    *tail -= strspn(last, "\r\n") == rest ? rest : 0;
    *tail -= MIN(reading->skip_last_lines, (*tail - top) / reading->record_length) * reading->record_length;
    return true;
}

bool input_tail_find(StoredFile *file, const InputReading *reading, const char *encoding, uint64_t top, uint64_t *tail,
                     GError **error)
{
    if (!stored_check(file, error))
        return false;
    *tail = stored_size(file);
    if (reading->record_length)
        return find_records(file, reading, top, tail, error);
    g_autoptr(Decoder) decoder = decoder_new(encoding, error);
    return decoder && find_lines(file, &(Count){.reading = reading, .lines_left = reading->skip_last_lines}, decoder,
                                 top, tail, error);
}
