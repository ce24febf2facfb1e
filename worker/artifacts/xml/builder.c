#include "worker/artifacts/xml/builder.h"

#include "common/key_schema.h"
#include "common/text.h"
#include "worker/artifacts/file/document.h"
#include "worker/artifacts/xml/name.h"

void xml_builder_init(XmlBuilder *builder, NamedInput *named)
{
    *builder = (XmlBuilder){.named = named, .pairs = g_new(BatchValue, 2), .pair_room = 1, .text = g_string_new(NULL)};
}

void xml_builder_clear(XmlBuilder *builder)
{
    g_free(builder->pairs);
    g_string_free(builder->text, true);
}

void xml_builder_begin(XmlBuilder *builder)
{
    builder->pair_count = builder->depth = builder->text->len = 0;
}

static inline BatchValue copy_text(const XmlBuilder *builder, BatchBytes text)
{
    return batch_text(memcpy(named_input_alloc(builder->named, text.size), text.data, text.size), text.size);
}

static inline BatchValue key_of(const XmlBuilder *builder, const char *name)
{
    size_t size = 0;
    bool escaped = false;
    for (; name[size]; size++)
        escaped |= name[size] == '_' && name[size + 1] == 'x';
    if (G_LIKELY(!escaped))
        return batch_text(name, size);
    char *copy = memcpy(named_input_alloc(builder->named, size), name, size);
    return batch_text(copy, xml_name_unescape(copy, size));
}

static inline void add_pair(XmlBuilder *builder, const char *name, BatchValue value)
{
    if (G_UNLIKELY(builder->pair_count == builder->pair_room)) {
        builder->pair_room *= 2;
        builder->pairs = g_renew(BatchValue, builder->pairs, 2 * builder->pair_room);
    }
    BatchValue *pair = &builder->pairs[2 * builder->pair_count++];
    pair[0] = key_of(builder, name);
    pair[1] = value;
}

bool xml_builder_open(XmlBuilder *builder, const char *name)
{
    if (builder->depth == MAX_XML_DEPTH)
        return false;
    if (builder->depth > 0)
        builder->open[builder->depth - 1].has_children = true;
    builder->open[builder->depth++] =
        (XmlOpen){.name = name, .first_pair = builder->pair_count, .first_text = builder->text->len};
    return true;
}

void xml_builder_attribute(XmlBuilder *builder, const char *name, BatchBytes value)
{
    add_pair(builder, name, copy_text(builder, value));
}

void xml_builder_nil(XmlBuilder *builder)
{
    builder->open[builder->depth - 1].nil = true;
}

void xml_builder_text(XmlBuilder *builder, BatchBytes text, bool exact)
{
    if (builder->depth == 0)
        return;
    XmlOpen *element = &builder->open[builder->depth - 1];
    if (exact && element->exact_end == 0)
        element->exact_start = builder->text->len;
    memcpy(text_reserve(builder->text, text.size), text.data, text.size);
    builder->text->len += text.size;
    if (exact)
        element->exact_end = builder->text->len;
}

/* White space is indentation around children, and where it has a line break at both ends of the text. */
static inline BatchBytes own_text(const XmlBuilder *builder, const XmlOpen *element)
{
    const char *all = builder->text->str, *start = all + element->first_text, *end = all + builder->text->len;
    const char *first = after_document_space(start, element->exact_end ? all + element->exact_start : end), *last = end;
    if (G_LIKELY(first == start) && !element->has_children)
        return (BatchBytes){start, (size_t)(end - start)};
    while (last > MAX(first, all + element->exact_end) && is_document_space(last[-1]))
        last--;
    bool indented = element->has_children || (memchr(start, '\n', (size_t)(first - start)) &&
                                              (first == end || memchr(last, '\n', (size_t)(end - last))));
    return indented ? (BatchBytes){first, (size_t)(last - first)} : (BatchBytes){start, (size_t)(end - start)};
}

static guint hash_key(const void *key)
{
    const BatchValue *text = key;
    return (guint)hash_bytes(text->as.text, text->length);
}

static gboolean same_key(const void *left, const void *right)
{
    const BatchValue *a = left, *b = right;
    return a->length == b->length && memcmp(a->as.text, b->as.text, a->length) == 0;
}

/* Gathers the values of each repeated name in a list, at the place of the first. Gives how many pairs are left. */
static size_t gather_repeated(const XmlBuilder *builder, BatchValue *pairs, size_t count)
{
    g_autoptr(GHashTable) firsts = g_hash_table_new(hash_key, same_key);
    g_autofree size_t *homes = g_new(size_t, count), *totals = g_new0(size_t, count);
    for (size_t i = 0; i < count; i++) {
        const BatchValue *first = g_hash_table_lookup(firsts, &pairs[2 * i]);
        if (!first)
            g_hash_table_add(firsts, &pairs[2 * i]);
        totals[homes[i] = first ? (size_t)(first - pairs) / 2 : i]++;
    }
    for (size_t i = 0; i < count; i++) {
        BatchValue value = pairs[2 * i + 1], *list = &pairs[2 * homes[i] + 1];
        if (totals[i] > 1)
            *list = (BatchValue){.type = BATCH_LIST,
                                 .as.many.values = batch_alloc(builder->named->ctx, totals[i] * sizeof value)};
        if (totals[homes[i]] > 1)
            list->as.many.values[list->length++] = value;
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (homes[i] == i)
            memmove(&pairs[2 * kept++], &pairs[2 * i], 2 * sizeof *pairs);
    return kept;
}

static BatchValue make_map(const XmlBuilder *builder, const BatchValue *pairs, size_t count)
{
    BatchValue *members = batch_alloc(builder->named->ctx, 2 * count * sizeof *members);
    for (size_t i = 0; i < 2 * count; i += 2) {
        members[i] = copy_text(builder, (BatchBytes){pairs[i].as.text, pairs[i].length});
        members[i + 1] = pairs[i + 1];
    }
    return (BatchValue){.type = BATCH_MAP, .length = (uint32_t)(2 * count), .as.many.values = members};
}

G_GNUC_NO_INLINE static BatchValue make_record(const XmlBuilder *builder, BatchValue *pairs, size_t count)
{
    const BatchSchema *schema = key_schema(pairs, count);
    if (G_UNLIKELY(!schema)) {
        count = gather_repeated(builder, pairs, count);
        if (!(schema = key_schema(pairs, count)))
            return make_map(builder, pairs, count);
    }
    BatchValue record, *values = batch_record(builder->named->ctx, schema, &record);
    for (size_t i = 0; i < count; i++)
        values[i] = pairs[2 * i + 1];
    return record;
}

/* For an element that has just closed. */
static bool is_text(const XmlBuilder *builder, const XmlOpen *element, BatchBytes text)
{
    bool is_bare = builder->pair_count == element->first_pair;
    if (builder->depth == 0)
        return is_bare && text.size > 0;
    bool is_column = builder->depth == 1 && builder->named->columns.count > 0;
    return is_bare || (is_column && !element->has_children && text.size > 0);
}

static BatchValue value_of(XmlBuilder *builder, const XmlOpen *element)
{
    if (element->nil && builder->depth > 0)
        return (BatchValue){0};
    BatchBytes text = own_text(builder, element);
    if (is_text(builder, element, text))
        return copy_text(builder, text);
    if (after_document_space(text.data, text.data + text.size) < text.data + text.size)
        add_pair(builder, element->name, copy_text(builder, text));
    return make_record(builder, builder->pairs + 2 * element->first_pair, builder->pair_count - element->first_pair);
}

void xml_builder_close(XmlBuilder *builder)
{
    if (builder->depth == 0)
        return;
    const XmlOpen *element = &builder->open[--builder->depth];
    BatchValue value = value_of(builder, element);
    builder->pair_count = element->first_pair;
    builder->text->len = element->first_text;
    add_pair(builder, element->name, value);
}

bool xml_builder_result(const XmlBuilder *builder, BatchValue *value)
{
    bool whole = builder->depth == 0 && builder->pair_count == 1;
    if (whole)
        *value = builder->pairs[1];
    return whole;
}
