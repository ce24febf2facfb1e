#include "worker/artifacts/file/output/trailer.h"

#include "common/decimal.h"
#include "common/error.h"
#include "common/hash.h"
#include "common/text.h"
#include "common/totals.h"
#include "common/value.h"
#include "common/value_text.h"

/* A saved tally is little-endian 64-bit words: these, and then three for each sum. */
enum { WORD_NAMES_HASH, WORD_COUNT, WORD_SEEN, TALLY_WORDS };
enum { WORD_LOW, WORD_HIGH, WORD_SCALE, SUM_WORDS };

enum { NO_PLACEHOLDER = -2, THE_COUNT = -1 };

/* Some text, and the placeholder after it. */
typedef struct {
    char *text;
    int source;    /* the index of a sum, or one of the two above */
    size_t width;  /* or 0 */
    Column column; /* how the number is stored */
} Piece;

typedef struct {
    const char *name; /* interned */
    int listed_at;    /* its index in `columns`, or -1 */
    int found_at;     /* its index in records of the trailer's `schema`, or -1 */
} Sum;

struct Trailer {
    GArray *pieces;
    Sum sums[MOST_TRAILER_SUMS];
    size_t sum_count;
    uint64_t names_hash;
    bool names_trusted;
    Columns columns;
    const BatchSchema *schema; /* of the last record */
};

void trailer_free(Trailer *trailer)
{
    if (!trailer)
        return;
    for (size_t i = 0; i < trailer->pieces->len; i++)
        g_free(g_array_index(trailer->pieces, Piece, i).text);
    g_array_unref(trailer->pieces);
    columns_clear(&trailer->columns);
    g_free(trailer);
}

/* Parsing */

static bool find_sum(Trailer *trailer, const char *name, int *index, GError **error)
{
    name = name_intern(name);
    for (*index = 0; (size_t)*index < trailer->sum_count; ++*index)
        if (trailer->sums[*index].name == name)
            return true;
    if (trailer->sum_count == MOST_TRAILER_SUMS)
        return fail(error, "batch.config", "it sums more than %d columns", MOST_TRAILER_SUMS);
    const BatchSchema *listed = trailer->columns.schema;
    trailer->sums[trailer->sum_count++] = (Sum){name, listed ? batch_schema_find(listed, name) : -1, -1};
    trailer->names_hash = XXH3_64bits_withSeed(name, strlen(name), trailer->names_hash + 1);
    return true;
}

static bool parse_padding(Piece *piece, const char *width, const char *type, GError **error)
{
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(width, 10, 1, WIDEST_PLACEHOLDER, &number, NULL))
        return fail(error, "batch.config", "the width %s is not from 1 to %d", width, WIDEST_PLACEHOLDER);
    piece->width = number;
    if (!type || !*type)
        return true;
    g_autofree char *list = g_strconcat("number:", type, NULL);
    g_auto(Columns) parsed = {0};
    if (!columns_parse_fixed("trailer", list, &parsed, NULL) || parsed.count != 1 ||
        parsed.items->storage == STORED_PLAIN)
        return fail(error, "batch.config", "\"%s\" is not like decimal(2), packed(2) or zoned(2)", type);
    piece->column = *parsed.items;
    return true;
}

/* `text` includes the braces. */
static bool parse_placeholder(Trailer *trailer, const char *text, Piece *piece, GError **error)
{
    g_autoptr(GRegex) form = g_regex_new("^\\{\\s*(?:count|sum\\.(.+?))(?::(\\d+)(?::(.+))?)?\\s*\\}$", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, text, 0, &match))
        return fail(error, "batch.config",
                    "%s is not a placeholder\nhint: They are {count} and {sum.COLUMN}. A width pads one with zeros, as "
                    "in {count:9} or {sum.amount:12:decimal(2)}.",
                    text);
    g_autofree char *name = g_match_info_fetch(match, 1), *width = g_match_info_fetch(match, 2);
    g_autofree char *type = g_match_info_fetch(match, 3);
    piece->source = THE_COUNT;
    return (!name || !*name || find_sum(trailer, name, &piece->source, error)) &&
           (!width || !*width || parse_padding(piece, width, type, error));
}

/* Other braces are text, so that a trailer can be JSON. */
static const char *next_placeholder(const char *text)
{
    for (text = strchrnul(text, '{'); *text; text = strchrnul(text + 1, '{'))
        if (g_unichar_isalpha(g_utf8_get_char(text + 1 + strspn(text + 1, " "))))
            break;
    return text;
}

static bool parse_pieces(Trailer *trailer, const char *text, GError **error)
{
    if (!g_utf8_validate(text, -1, NULL))
        return fail(error, "batch.config", "the text is not UTF-8");
    while (*text) {
        const char *opening = next_placeholder(text), *closing = strchrnul(opening, '}');
        const char *after = closing + (*closing != '\0');
        g_autofree char *placeholder = g_strndup(opening, (size_t)(after - opening));
        Piece piece = {.source = NO_PLACEHOLDER};
        if (*opening && !parse_placeholder(trailer, placeholder, &piece, error))
            return false;
        piece.text = g_strndup(text, (size_t)(opening - text));
        g_array_append_val(trailer->pieces, piece);
        text = after;
    }
    return true;
}

Trailer *trailer_new(const char *text, const char *columns, GError **error)
{
    g_autoptr(Trailer) trailer = g_new0(Trailer, 1);
    trailer->pieces = g_array_new(false, false, sizeof(Piece));
    if (columns && !columns_parse_fixed("columns", columns, &trailer->columns, error))
        return NULL;
    if (parse_pieces(trailer, text, error))
        return g_steal_pointer(&trailer);
    g_prefix_error(error, "in the property \"trailer\", ");
    return NULL;
}

void trailer_trust_names(Trailer *trailer)
{
    trailer->names_trusted = true;
}

/* True too if there is no list of columns, or one that can't be read yet. */
static bool may_be_written(const char *name, const GivenProperty *given, size_t count)
{
    bool listed = false;
    for (const GivenProperty *list = given; list < given + count; list++) {
        if (!g_str_has_suffix(list->name, "columns") || (list->value && !*list->value))
            continue;
        g_auto(Columns) columns = {0};
        if (!list->value || !columns_parse_fixed(list->name, list->value, &columns, NULL) ||
            batch_schema_find(columns.schema, name) >= 0)
            return true;
        listed = true;
    }
    return !listed;
}

bool trailer_check_properties(const GivenProperty *given, size_t count, GError **error)
{
    const char *text = "";
    for (size_t i = 0; i < count; i++)
        if (g_str_equal(given[i].name, "trailer") && given[i].value)
            text = given[i].value;
    g_autoptr(Trailer) trailer = trailer_new(text, NULL, error);
    for (size_t i = 0; trailer && i < trailer->sum_count; i++)
        if (!may_be_written(trailer->sums[i].name, given, count))
            return fail(error, "batch.config", "in the property \"trailer\", {sum.%s} names no column of the file",
                        trailer->sums[i].name);
    return trailer != NULL;
}

/* Counting */

/* NULL if the item has no such field. */
static const BatchValue *find_addend(const Sum *sum, const BatchValue *item)
{
    if (item->type == BATCH_RECORD)
        return sum->found_at < 0 ? NULL : &item->as.many.values[sum->found_at];
    if (item->type == BATCH_MAP)
        return batch_lookup(item, sum->name);
    if (item->type == BATCH_LIST)
        return (uint32_t)sum->listed_at < item->length ? &item->as.many.values[sum->listed_at] : NULL;
    return sum->listed_at == 0 ? item : NULL;
}

/* Any other value counts as the number that its text in the file reads as. */
static bool as_number(const Sum *sum, const BatchValue *value, BatchValue *number, GError **error)
{
    *number = *value;
    if (total_is_number(value))
        return true;
    *number = batch_int(0);
    char room[SCALAR_TEXT_ROOM];
    BatchBytes text = scalar_text(value, room);
    if (value_is_container(value))
        fail(error, "batch.data.value", "expected a number, found %s", value_type_name(value->type));
    else if (text.size == 0 || scalar_parse(BATCH_DECIMAL, text, number, error))
        return true;
    g_prefix_error(error, "column \"%s\", which the trailer sums: ", sum->name);
    return false;
}

static bool add_up(const Sum *sum, const BatchValue *left, const BatchValue *right, BatchValue *result, GError **error)
{
    return decimal_add(left, right, result) ||
           fail(error, "batch.limit", "the trailer's sum of \"%s\" exceeds %d digits", sum->name, DECIMAL_MAX_DIGITS);
}

bool trailer_count(Trailer *trailer, const BatchValue *item, Tally *tally, GError **error)
{
    if (item->type == BATCH_RECORD && item->as.many.schema != trailer->schema) {
        trailer->schema = item->as.many.schema;
        for (size_t i = 0; i < trailer->sum_count; i++)
            trailer->sums[i].found_at = batch_schema_find(trailer->schema, trailer->sums[i].name);
    }
    BatchValue sums[MOST_TRAILER_SUMS];
    uint64_t seen = 0;
    for (size_t i = 0; i < trailer->sum_count; i++) {
        const Sum *sum = &trailer->sums[i];
        const BatchValue *addend = find_addend(sum, item);
        BatchValue number = batch_int(0);
        if ((addend && !as_number(sum, addend, &number, error)) ||
            !add_up(sum, &tally->sums[i], &number, &sums[i], error))
            return false;
        seen |= (uint64_t)(addend != NULL) << i;
    }
    for (size_t i = 0; i < trailer->sum_count; i++)
        tally->sums[i] = sums[i];
    tally->seen |= seen;
    tally->count++;
    return true;
}

/* Saving */

size_t trailer_tally_size(const Trailer *trailer)
{
    return (TALLY_WORDS + SUM_WORDS * trailer->sum_count) * sizeof(uint64_t);
}

static void put_word(char *saved, size_t index, uint64_t word)
{
    word = GUINT64_TO_LE(word);
    memcpy(saved + index * sizeof word, &word, sizeof word);
}

static uint64_t get_word(BatchBytes saved, size_t index)
{
    uint64_t word;
    memcpy(&word, saved.data + index * sizeof word, sizeof word);
    return GUINT64_FROM_LE(word);
}

void trailer_save_tally(const Trailer *trailer, const Tally *tally, char *saved)
{
    put_word(saved, WORD_NAMES_HASH, trailer->names_hash);
    put_word(saved, WORD_COUNT, tally->count);
    put_word(saved, WORD_SEEN, tally->seen);
    for (size_t i = 0, at = TALLY_WORDS; i < trailer->sum_count; i++, at += SUM_WORDS) {
        put_word(saved, at + WORD_LOW, tally->sums[i].as.decimal.low);
        put_word(saved, at + WORD_HIGH, (uint64_t)tally->sums[i].as.decimal.high);
        put_word(saved, at + WORD_SCALE, tally->sums[i].scale);
    }
}

bool trailer_add_tally(const Trailer *trailer, BatchBytes saved, Tally *tally, GError **error)
{
    if (saved.size != trailer_tally_size(trailer) || get_word(saved, WORD_NAMES_HASH) != trailer->names_hash)
        return fail(error, "batch.config",
                    "the property \"trailer\" needs totals that were not kept of the rows already written\n"
                    "hint: Undo the change to it, or run the job with --new.");
    tally->count += get_word(saved, WORD_COUNT);
    tally->seen |= get_word(saved, WORD_SEEN);
    for (size_t i = 0, at = TALLY_WORDS; i < trailer->sum_count; i++, at += SUM_WORDS) {
        uint8_t scale = (uint8_t)MIN(get_word(saved, at + WORD_SCALE), DECIMAL_MAX_DIGITS);
        BatchValue part = batch_value(BATCH_DECIMAL, scale, 0, get_word(saved, at + WORD_LOW),
                                      (int64_t)get_word(saved, at + WORD_HIGH));
        if (!add_up(&trailer->sums[i], &tally->sums[i], &part, &tally->sums[i], error))
            return false;
    }
    return true;
}

/* Filling in */

static bool number_for(const Trailer *trailer, const Tally *tally, int source, BatchValue *number, GError **error)
{
    *number = batch_int((int64_t)tally->count);
    if (source == THE_COUNT)
        return true;
    const Sum *sum = &trailer->sums[source];
    if (!trailer->names_trusted && sum->listed_at < 0 && tally->count > 0 && !(tally->seen >> source & 1))
        return fail(error, "batch.config", "{sum.%s} names a field that no item had", sum->name);
    BatchValue zero = decimal_make(0, sum->listed_at < 0 ? 0 : trailer->columns.items[sum->listed_at].places);
    return add_up(sum, &tally->sums[source], &zero, number, error);
}

static bool append_text(OutputEncoder *encoder, const char *text, GString *bytes, GError **error)
{
    size_t start = bytes->len;
    return output_encode(encoder, g_string_append(bytes, text), start, error);
}

static bool append_number(const Piece *piece, const BatchValue *number, OutputEncoder *encoder, GString *bytes,
                          GError **error)
{
    if (piece->width > 0)
        return output_number_append(encoder, &piece->column, piece->width, number, bytes, error);
    char room[SCALAR_TEXT_ROOM];
    *scalar_format(number, room) = '\0';
    return append_text(encoder, room, bytes, error);
}

bool trailer_fill(const Trailer *trailer, const Tally *tally, OutputEncoder *encoder, GString *bytes, GError **error)
{
    for (size_t i = 0; i < trailer->pieces->len; i++) {
        const Piece *piece = &g_array_index(trailer->pieces, Piece, i);
        if (!append_text(encoder, piece->text, bytes, error))
            return false;
        BatchValue number;
        if (piece->source != NO_PLACEHOLDER && !(number_for(trailer, tally, piece->source, &number, error) &&
                                                 append_number(piece, &number, encoder, bytes, error)))
            return false;
    }
    return true;
}
