#include "worker/artifacts/fixed/layout.h"

#include "common/error.h"
#include "common/limits.h"

#define FAMILY "layout."

typedef struct {
    const GivenProperty *items;
    size_t count;
} Properties;

/* NULL if it is absent. */
static const char *get(Properties given, const char *name)
{
    for (const GivenProperty *property = given.items; property < given.items + given.count; property++)
        if (g_str_equal(property->name, name) && *property->value)
            return property->value;
    return NULL;
}

static char *property_name(const Layout *layout, const char *part)
{
    return *layout->prefix ? g_strconcat(FAMILY, layout->prefix, ".", part, NULL) : g_strdup(part);
}

/* Finding the layouts */

static void add_layout(Layouts *layouts, const char *prefix, size_t size)
{
    size_t at = 0;
    for (; at < layouts->count && strlen(layouts->layouts[at].prefix) >= size; at++)
        if (strlen(layouts->layouts[at].prefix) == size && memcmp(layouts->layouts[at].prefix, prefix, size) == 0)
            return;
    layouts->layouts = g_renew(Layout, layouts->layouts, layouts->count + 1);
    memmove(&layouts->layouts[at + 1], &layouts->layouts[at], (layouts->count++ - at) * sizeof(Layout));
    layouts->layouts[at] =
        (Layout){.prefix = g_strndup(prefix, size), .stored_prefix = g_string_new_len(prefix, (gssize)size)};
}

static bool find_layouts(Properties given, Layouts *layouts, GError **error)
{
    for (const GivenProperty *property = given.items; property < given.items + given.count; property++) {
        if (!g_str_has_prefix(property->name, FAMILY) || !*property->value)
            continue;
        const char *prefix = property->name + strlen(FAMILY), *part = strrchr(prefix, '.');
        if (!part || part == prefix || !(g_str_equal(part, ".columns") || g_str_equal(part, ".widths")))
            return fail(error, "batch.config",
                        "the property \"%s\" is not known\nhint: A layout is layout.PREFIX.columns and "
                        "layout.PREFIX.widths, where PREFIX is how its records begin.",
                        property->name);
        add_layout(layouts, prefix, (size_t)(part - prefix));
    }
    if (layouts->count == 0 || get(given, "columns") || get(given, "widths"))
        add_layout(layouts, "", 0);
    return true;
}

/* Columns and widths */

static bool parse_widths(Layout *layout, const char *name, const char *text, GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(text, ", \t\r\n", -1);
    size_t count = 0;
    layout->widths = g_new0(size_t, g_strv_length(words) + 1);
    for (char **word = words; *word; word++) {
        guint64 width;
        if (!**word)
            continue;
        if (!g_ascii_string_to_unsigned(*word, 10, 1, MAX_RECORD_SIZE, &width, NULL))
            return fail(error, "batch.config",
                        "in the property \"%s\", \"%s\" is not a width\nhint: Give each column's, as in \"6, 20, 9\".",
                        name, *word);
        layout->width += layout->widths[count++] = width;
    }
    if (layout->width > MAX_RECORD_SIZE)
        return fail(error, "batch.config", "the property \"%s\" adds up to more than the limit of %zu MiB", name,
                    MAX_RECORD_SIZE / MEBIBYTE);
    return count == layout->columns.count ||
           fail(error, "batch.config", "the property \"%s\" has %zu widths for %zu columns", name, count,
                layout->columns.count);
}

static bool parse_layout(Properties given, Layout *layout, GError **error)
{
    g_autofree char *columns = property_name(layout, "columns"), *widths = property_name(layout, "widths");
    if (!get(given, columns) || !get(given, widths))
        return fail(error, "batch.config",
                    "the property \"%s\" is missing\nhint: A layout needs both columns, such as \"id:int, name\", and "
                    "widths, such as \"6, 20\".",
                    get(given, columns) ? widths : columns);
    return columns_parse_fixed(columns, get(given, columns), &layout->columns, error) &&
           parse_widths(layout, widths, get(given, widths), error);
}

static bool has_storage(const Layouts *layouts, Storage storage)
{
    for (const Layout *layout = layouts->layouts; layout < layouts->layouts + layouts->count; layout++)
        for (size_t i = 0; i < layout->columns.count; i++)
            if (layout->columns.items[i].storage == storage)
                return true;
    return false;
}

static bool parse_unit(Properties given, Layouts *layouts, GError **error)
{
    const char *unit = get(given, "unit"), *length = get(given, "record-length");
    bool bytes = unit && g_ascii_strcasecmp(unit, "bytes") == 0;
    if (unit && !bytes && g_ascii_strcasecmp(unit, "characters") != 0 && g_ascii_strcasecmp(unit, "chars") != 0)
        return fail(error, "batch.config", "unit \"%s\" is not known\nhint: It is \"characters\" or \"bytes\".", unit);
    layouts->unit_given = unit != NULL;
    layouts->has_packed = has_storage(layouts, STORED_PACKED);
    layouts->in_bytes = bytes || layouts->has_packed || (layouts->encoder.ebcdic && has_storage(layouts, STORED_ZONED));
    layouts->record_length = length ? g_ascii_strtoull(length, NULL, 10) : 0;
    if (length && (layouts->record_length == 0 || layouts->record_length > MAX_RECORD_SIZE))
        return fail(error, "batch.config", "the record-length must be from 1 to %zu", MAX_RECORD_SIZE);
    return true;
}

static bool encode_prefixes(Layouts *layouts, GError **error)
{
    g_autoptr(GString) space = g_string_new(" ");
    bool narrow = output_encode(&layouts->encoder, space, 0, NULL) && space->len == 1;
    if (!narrow && (layouts->in_bytes || layouts->record_length))
        return fail(error, "batch.config",
                    "a file in \"%s\" must be lines of characters, without unit=bytes, record-length or packed numbers",
                    layouts->encoder.name);
    for (Layout *layout = layouts->layouts; layout < layouts->layouts + layouts->count; layout++)
        if (!output_encode(&layouts->encoder, layout->stored_prefix, 0, NULL))
            return fail(error, "batch.config", "the prefix \"%s\" is outside the encoding", layout->prefix);
    return true;
}

/* Whether the widths include the prefix */

static size_t prefix_width(const Layouts *layouts, const Layout *layout)
{
    return layouts->in_bytes ? layout->stored_prefix->len : (size_t)g_utf8_strlen(layout->prefix, -1);
}

static bool could_hold_prefix(const Layout *layout)
{
    const Column *first = layout->columns.items;
    return first->type == BATCH_TEXT ||
           (first->type == BATCH_INT && !layout->prefix[strspn(layout->prefix, "0123456789")]);
}

/* How many layouts with a prefix there are, and how many of them give each sign. */
typedef struct {
    size_t all;
    size_t unable;     /* the first column could not hold the prefix */
    size_t fitting;    /* it could, and is as wide */
    size_t same_name;  /* it has the name of the first layout's */
    size_t full;       /* the widths add up to the record-length */
    size_t full_apart; /* they do with the prefix */
} Evidence;

static Evidence gather_evidence(const Layouts *layouts)
{
    Evidence signs = {0};
    for (const Layout *layout = layouts->layouts; layout < layouts->layouts + layouts->count && *layout->prefix;
         layout++) {
        signs.all++;
        signs.unable += !could_hold_prefix(layout);
        signs.fitting += could_hold_prefix(layout) && layout->widths[0] == prefix_width(layouts, layout);
        signs.same_name += layout->columns.items->name == layouts->layouts->columns.items->name;
        signs.full += layout->width == layouts->record_length;
        signs.full_apart += layout->width + prefix_width(layouts, layout) == layouts->record_length;
    }
    return signs;
}

static bool decide_on_prefix(Properties given, const Layouts *layouts, bool *included, GError **error)
{
    const char *stated = get(given, "widths-include-prefix");
    Evidence signs = gather_evidence(layouts);
    bool named_alike = signs.all > 1 && signs.same_name == signs.all;
    bool for_included = signs.full > 0 || signs.fitting == signs.all || (named_alike && signs.unable == 0);
    bool for_apart = signs.full_apart == signs.all || signs.unable > 0;
    *included = stated ? g_ascii_strcasecmp(stated, "true") == 0 : for_included;
    if (stated || signs.all == 0 || (for_included != for_apart && (for_included || signs.fitting == 0)))
        return true;
    return fail(
        error, "batch.config",
        "it is not clear whether the widths of the layouts include their prefixes\nhint: Begin each layout with "
        "a text column as wide as its prefix, or set the property \"widths-include-prefix\".");
}

static bool add_prefix_column(Properties given, const Layouts *layouts, Layout *layout, GError **error)
{
    g_autofree char *name = property_name(layout, "columns");
    g_autofree char *list = g_strconcat(PREFIX_FIELD ", ", get(given, name), NULL);
    memmove(layout->widths + 1, layout->widths, layout->columns.count * sizeof *layout->widths);
    layout->width += layout->widths[0] = prefix_width(layouts, layout);
    columns_clear(&layout->columns);
    return columns_parse_fixed(name, list, &layout->columns, error);
}

static bool check_length(const Layouts *layouts, const Layout *layout, GError **error)
{
    g_autofree char *name = property_name(layout, "widths");
    return layouts->record_length == 0 || layout->width <= layouts->record_length ||
           fail(error, "batch.config", "the property \"%s\" needs records of %zu, but the record-length is %zu", name,
                layout->width, layouts->record_length);
}

bool layouts_parse(const GivenProperty *items, size_t count, Layouts *layouts, GError **error)
{
    Properties given = {items, count};
    *layouts = (Layouts){0};
    if (!output_encoder_init(&layouts->encoder, get(given, "encoding"), error) || !find_layouts(given, layouts, error))
        return false;
    for (size_t i = 0; i < layouts->count; i++)
        if (!parse_layout(given, &layouts->layouts[i], error))
            return false;
    bool included;
    if (!parse_unit(given, layouts, error) || !encode_prefixes(layouts, error) ||
        !decide_on_prefix(given, layouts, &included, error))
        return false;
    bool apart = !included && *layouts->layouts->prefix;
    for (Layout *layout = layouts->layouts; layout < layouts->layouts + layouts->count; layout++)
        if ((apart && !add_prefix_column(given, layouts, layout, error)) || !check_length(layouts, layout, error))
            return false;
    return true;
}

void layouts_clear(Layouts *layouts)
{
    for (size_t i = 0; i < layouts->count; i++) {
        Layout *layout = &layouts->layouts[i];
        g_free(layout->prefix);
        g_string_free(layout->stored_prefix, true);
        columns_clear(&layout->columns);
        g_free(layout->widths);
    }
    g_free(layouts->layouts);
    output_encoder_clear(&layouts->encoder);
    *layouts = (Layouts){0};
}

bool layouts_check_properties(const GivenProperty *given, size_t count, GError **error)
{
    for (size_t i = 0; i < count; i++)
        if (!given[i].value)
            return true;
    g_auto(Layouts) layouts = {0};
    return layouts_parse(given, count, &layouts, error);
}

char *layouts_describe(const Layouts *layouts)
{
    GString *text = g_string_new(NULL);
    for (const Layout *layout = layouts->layouts; layout < layouts->layouts + layouts->count; layout++) {
        g_autofree char *columns = columns_describe(&layout->columns);
        g_string_append_printf(text, "%s%s%s in", layout->prefix, *layout->prefix ? ": " : "", columns);
        for (size_t i = 0; i < layout->columns.count; i++)
            g_string_append_printf(text, " %zu", layout->widths[i]);
        g_string_append(text, "; ");
    }
    g_string_append_printf(text, "record-length %zu", layouts->record_length);
    return g_string_free(text, false);
}

char *layouts_list_prefixes(const Layouts *layouts)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < layouts->count; i++)
        g_string_append_printf(text, "%s\"%s\"", i > 0 ? ", " : "", layouts->layouts[i].prefix);
    return g_string_free(text, false);
}
