/* The artifacts command: the built-ins' tables of properties as text, as JSON, and as the reference page. */
#include "batchctl/artifacts.h"

#include <string.h>

#include "batchctl/commands.h"
#include "batchctl/terminal.h"
#include "batchctl/words.h"
#include "common/collections.h"
#include "worker/artifacts/catalog.h"

enum { WIDEST_TEXT = 110, REF_WIDTH = 19 };

static const char *const type_names[] = {[BATCH_PROPERTY_TEXT] = "text",
                                         [BATCH_PROPERTY_PATH] = "path",
                                         [BATCH_PROPERTY_BOOL] = "bool",
                                         [BATCH_PROPERTY_COUNT] = "count"};

static int rank_of(const CatalogEntry *entry)
{
    static const char *const order[] = {"reader", "processor", "writer", "batchlet", "listener"};
    int rank = 0;
    while (rank < (int)G_N_ELEMENTS(order) && !g_str_equal(order[rank], entry->element))
        rank++;
    return rank;
}

static int by_role_and_name(const void *left, const void *right)
{
    const CatalogEntry *a = *(const CatalogEntry *const *)left, *b = *(const CatalogEntry *const *)right;
    return rank_of(a) != rank_of(b) ? rank_of(a) - rank_of(b) : strcmp(a->name, b->name);
}

/* JSON */

static BatchValue view_of_property(Arena *arena, const BatchProperty *property)
{
    BatchValue view = value_map(arena, 5);
    value_map_add(&view, "name", value_of_string(property->name));
    value_map_add(&view, "type", value_of_string(type_names[property->type]));
    value_map_add(&view, "required", batch_bool(property->required));
    value_map_add(&view, "default", value_of_string(property->fallback));
    value_map_add(&view, "summary", value_of_string(property->summary));
    return view;
}

static BatchValue view_of_entry(Arena *arena, const CatalogEntry *entry)
{
    size_t count = 0;
    while (entry->properties[count].name)
        count++;
    BatchValue properties = value_list(arena, count), view = value_map(arena, 4);
    for (size_t i = 0; i < count; i++)
        properties.as.many.values[i] = view_of_property(arena, &entry->properties[i]);
    value_map_add(&view, "ref", value_of_string(entry->name));
    value_map_add(&view, "role", value_of_string(entry->element));
    value_map_add(&view, "summary", value_of_string(entry->summary));
    value_map_add(&view, "properties", properties);
    return view;
}

static BatchValue view_of_entries(Arena *arena, const GPtrArray *entries)
{
    BatchValue list = value_list(arena, entries->len);
    FOR_EACH (const CatalogEntry, entry, entries)
        list.as.many.values[entry_index] = view_of_entry(arena, entry);
    return list;
}

/* Text */

/* Piped text is not wrapped, so that grep finds whole rows. */
static void print_row(const char *term, int term_width, const char *text)
{
    g_autoptr(GString) row = g_string_new(NULL);
    g_string_printf(row, "  %-*s", term_width, term);
    size_t room = terminal_size(stdout).columns;
    words_wrap(row, text, room == SIZE_MAX ? room : MIN(room, WIDEST_TEXT));
    terminal_print(stdout, PLAIN, "%s\n", row->str);
}

static void print_list(const GPtrArray *entries)
{
    const char *role = "";
    FOR_EACH (const CatalogEntry, entry, entries) {
        if (!g_str_equal(role, entry->element))
            terminal_print(stdout, BOLD, "%s%c%ss\n", *role ? "\n" : "", g_ascii_toupper(*entry->element),
                           entry->element + 1);
        role = entry->element;
        print_row(entry->name, REF_WIDTH, entry->summary);
    }
    terminal_print(stdout, PLAIN, "\nFor the properties of one: batchctl artifacts REF\n");
}

static void print_usage(const CatalogEntry *entry)
{
    g_autoptr(GString) given = g_string_new(NULL);
    for (const BatchProperty *row = entry->properties; row->name; row++)
        if (row->required)
            g_string_append_printf(given, "      <property name=\"%s\" value=\"...\"/>\n", row->name);
    terminal_print(stdout, BOLD, "\nIn a job\n");
    terminal_print(stdout, PLAIN, "  <%s ref=\"%s\"%s>\n", entry->element, entry->name, given->len ? "" : "/");
    if (given->len)
        terminal_print(stdout, PLAIN, "    <properties>\n%s    </properties>\n  </%s>\n", given->str, entry->element);
}

static void print_entry(const CatalogEntry *entry)
{
    terminal_print(stdout, BOLD, "%s\n", entry->name);
    print_row("", 0, entry->summary);
    int width = 0;
    for (const BatchProperty *row = entry->properties; row->name; row++)
        width = MAX(width, (int)strlen(row->name) + 2);
    if (width)
        terminal_print(stdout, BOLD, "\nProperties\n");
    for (const BatchProperty *row = entry->properties; row->name; row++) {
        g_autoptr(GString) text = g_string_new(row->required ? "Required. " : "");
        g_string_append(text, row->summary);
        if (row->fallback)
            g_string_append_printf(text, " Default: %s", row->fallback);
        print_row(row->name, width, text->str);
    }
    print_usage(entry);
}

/* Markdown */

static char *markdown_of(const char *text)
{
    GString *escaped = g_string_new(NULL);
    for (const char *at = text; *at; at++)
        g_string_append_c(strchr("\\|*<_[", *at) ? g_string_append_c(escaped, '\\') : escaped, *at);
    return g_string_free(escaped, false);
}

static char *markdown_row(const BatchProperty *row)
{
    g_autofree char *meaning = markdown_of(row->summary);
    g_autofree char *fallback =
        row->fallback ? g_strdup_printf("`%s`", row->fallback) : g_strdup(row->required ? "required" : "");
    return g_strdup_printf("| `%s` | %s | %s | %s |\n", row->name, type_names[row->type], fallback, meaning);
}

static void append_link(GString *text, const char *name, const char *section)
{
    g_autofree char *anchor = g_ascii_strdown(section, -1);
    g_string_append_printf(text, "[`%s`](#%s)", name, anchor);
}

/* `printed` maps each row that the page has so far to its artifact's name. Such a row is only referred to. */
static void print_section(const CatalogEntry *entry, GHashTable *printed)
{
    g_autofree char *summary = markdown_of(entry->summary);
    g_autoptr(GString) shared = g_string_new(NULL), table = g_string_new(NULL);
    for (const BatchProperty *row = entry->properties; row->name; row++) {
        g_autofree char *line = markdown_row(row);
        const char *owner = g_hash_table_lookup(printed, line);
        if (!owner) {
            g_string_append(table, line);
            g_hash_table_insert(printed, g_steal_pointer(&line), (void *)entry->name);
            continue;
        }
        append_link(g_string_append(shared, shared->len ? ", " : " As described above, it takes "), row->name, owner);
        g_string_append(shared, row->required ? " (required)" : "");
    }
    terminal_print(stdout, PLAIN, "\n## %s\n\n%s%s%s\n", entry->name, summary, shared->str, shared->len ? "." : "");
    if (table->len)
        terminal_print(stdout, PLAIN, "\n| Property | Type | Default | Meaning |\n|---|---|---|---|\n%s", table->str);
}

static void print_sections(const GPtrArray *entries)
{
    g_autoptr(GHashTable) printed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (const CatalogEntry, entry, entries)
        print_section(entry, printed);
}

static void print_index(const GPtrArray *entries)
{
    g_autoptr(GString) index = g_string_new("| Role | Refs |\n|---|---");
    const char *role = "";
    FOR_EACH (const CatalogEntry, entry, entries) {
        if (g_str_equal(role, entry->element))
            g_string_append(index, ", ");
        else
            g_string_append_printf(index, "%s|\n| %s | ", *role ? " " : "", entry->element);
        role = entry->element;
        append_link(index, entry->name, entry->name);
    }
    terminal_print(stdout, PLAIN, "%s |\n", index->str);
}

static void print_page(const GPtrArray *entries)
{
    terminal_print(
        stdout, PLAIN,
        "<!-- Made from the built-ins' tables of properties, by: batchctl artifacts --markdown -->\n"
        "# Built-in artifacts\n\n"
        "A job names one in `ref`. An unknown or missing property is refused before anything runs, and an "
        "empty one counts as\nabsent. `batchctl artifacts REF` shows the same in a terminal.\n\n"
        "A `bool` is `true` or `false`, and a `count` is a whole number from 0. A `path` is refused if an "
        "expression with no\ndefault came out empty in it. A name that ends in `.*` stands for all that begin so.\n\n");
    print_index(entries);
    print_sections(entries);
}

/* 'These have it in their names: a, b. ', or "". */
static char *names_holding(const char *part)
{
    g_autofree char *wanted = g_ascii_strdown(part, -1);
    GString *text = g_string_new(NULL);
    for (const CatalogEntry *entry = catalog; entry->name; entry++) {
        g_autofree char *name = g_ascii_strdown(entry->name, -1);
        if (strstr(name, wanted))
            g_string_append_printf(text, "%s%s", text->len ? ", " : "These have it in their names: ", entry->name);
    }
    return g_string_free(g_string_append(text, text->len ? ". " : ""), false);
}

/* All of them if `ref` is NULL. */
static GPtrArray *entries_named(const char *ref, GError **error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    g_autoptr(GStrvBuilder) known = g_strv_builder_new();
    for (const CatalogEntry *entry = catalog; entry->name; entry++) {
        g_strv_builder_add(known, entry->name);
        if (!ref || g_str_equal(ref, entry->name))
            g_ptr_array_add(entries, (void *)entry);
    }
    g_ptr_array_sort(entries, by_role_and_name);
    if (entries->len)
        return g_steal_pointer(&entries);
    g_autofree char *guess = words_for_guess(ref, known), *holders = names_holding(ref);
    fail(error, ERROR_USAGE, "there is no built-in artifact \"%s\"\nhint: %sList them with: batchctl artifacts", ref,
         *guess ? guess : holders);
    return NULL;
}

bool artifacts_view(Arena *arena, const char *ref, BatchValue *view, GError **error)
{
    g_autoptr(GPtrArray) entries = entries_named(ref, error);
    if (entries)
        *view = ref ? view_of_entry(arena, entries->pdata[0]) : view_of_entries(arena, entries);
    return entries != NULL;
}

static bool print_as_json(Arena *arena, const char *ref, GError **error)
{
    BatchValue view;
    if (!artifacts_view(arena, ref, &view, error))
        return false;
    terminal_answer(view);
    return true;
}

bool command_artifacts(Invocation *invocation, GError **error)
{
    const char *ref = invocation->arguments[0];
    if (invocation->options.json)
        return print_as_json(invocation->arena, ref, error);
    g_autoptr(GPtrArray) entries = entries_named(ref, error);
    if (entries && invocation->options.markdown)
        (ref ? print_sections : print_page)(entries);
    else if (entries && ref)
        print_entry(entries->pdata[0]);
    else if (entries)
        print_list(entries);
    return entries != NULL;
}
