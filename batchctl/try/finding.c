#include "batchctl/try/finding.h"

#include <string.h>

#include "batchctl/table.h"
#include "batchctl/words.h"
#include "common/collections.h"
#include "common/json.h"
#include "common/value_text.h"
#include "common/view.h"

enum { MOST_LOG_LINES_SHOWN = 30, MOST_HINTS_SHOWN = 5 };

/* JSON */

static BatchValue list_of_strings(Arena *arena, char *const *strings, size_t count)
{
    BatchValue list = value_list(arena, count);
    for (size_t i = 0; i < count; i++)
        list.as.many.values[i] = value_of_string(strings[i]);
    return list;
}

BatchValue finding_view(Arena *arena, const Finding *finding)
{
    static const char *const verdicts[] = {
        [VERDICT_TRIED] = "TRIED", [VERDICT_NOT_TRIED] = "NOT_TRIED", [VERDICT_FAILED] = "FAILED"};
    const Trial *trial = finding->trial;
    BatchValue view = value_map(arena, 9), skips = value_list(arena, trial ? trial->n_skips : 0);
    for (size_t i = 0; trial && i < trial->n_skips; i++)
        skips.as.many.values[i] = view_of_message(arena, trial->skips[i]);
    value_map_add(&view, "stepName", value_of_string(finding->step_name));
    value_map_add(&view, "outcome", value_of_string(verdicts[finding->verdict]));
    value_map_add(&view, "items", finding->items);
    value_map_add(&view, "inputEnded", batch_bool(trial && !finding->error && trial->end == TRIAL__END__INPUT_ENDED));
    value_map_add(&view, "metrics", view_of_message(arena, trial ? trial->metrics : NULL));
    value_map_add(&view, "skips", skips);
    value_map_add(&view, "error", view_of_message(arena, finding->error));
    value_map_add(&view, "notes", list_of_strings(arena, (char **)finding->notes->pdata, finding->notes->len));
    value_map_add(&view, "log", list_of_strings(arena, finding->log, g_strv_length(finding->log)));
    return value_copy(arena, &view);
}

/* Text */

/* NULL unless all are records with the same fields. */
static const BatchSchema *common_schema(const BatchValue *items, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (items[i].type != BATCH_RECORD || !items[i].length || items[i].as.many.schema != items->as.many.schema)
            return NULL;
    return count ? items->as.many.schema : NULL;
}

static bool is_number(const BatchValue *value)
{
    return value->type == BATCH_INT || value->type == BATCH_FLOAT || value->type == BATCH_DECIMAL;
}

/* Text is in quotes where a bare cell would hide something, or pass for a null. */
static void add_field(Table *table, const BatchValue *field)
{
    GString *text = g_string_new(NULL);
    value_append_text(text, field);
    if (!text->len || *text->str == ' ' || text->str[text->len - 1] == ' ' || strlen(text->str) < text->len ||
        g_str_equal(text->str, "null"))
        json_append(g_string_truncate(text, 0), field, false);
    table_take_styled(table, g_string_free(text, false), field->type == BATCH_NULL ? CYAN : PLAIN);
}

static Table *table_of(const BatchSchema *schema, const BatchValue *items, size_t count)
{
    g_auto(GStrv) headings = g_new0(char *, schema->count + 1);
    for (size_t column = 0; column < schema->count; column++) {
        bool numbers = false;
        for (size_t i = 0; i < count; i++)
            numbers |= is_number(&items[i].as.many.values[column]);
        headings[column] = g_strconcat(numbers ? ">" : "<", schema->names[column], NULL);
    }
    Table *table = table_new_marked(headings);
    for (size_t i = 0; i < count; i++)
        for (size_t column = 0; column < schema->count; column++)
            add_field(table, &items[i].as.many.values[column]);
    return table;
}

/* Such as letters or statements, which are for people to read. */
static bool are_pages(const BatchValue *items, size_t count)
{
    bool several_lines = false;
    for (size_t i = 0; i < count; i++) {
        if (items[i].type != BATCH_TEXT || (items[i].length && memchr(items[i].as.text, '\0', items[i].length)))
            return false;
        several_lines |= items[i].length && memchr(items[i].as.text, '\n', items[i].length);
    }
    return several_lines;
}

static void print_pages(const BatchValue *items, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        terminal_print(stdout, CYAN, "--- item %zu\n", i + 1);
        terminal_print(stdout, PLAIN, "%.*s\n", (int)items[i].length, items[i].length ? items[i].as.text : "");
    }
    terminal_print(stdout, CYAN, "---\n");
}

/* As a table if they make one that fits, else as JSON Lines. */
static void print_items(const BatchValue *items, size_t count)
{
    const BatchSchema *schema = common_schema(items, count);
    g_autoptr(Table) table = schema ? table_of(schema, items, count) : NULL;
    if (table && table_width(table) <= terminal_size(stdout).columns) {
        table_print(table);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        terminal_print_json(&items[i], false);
        terminal_put(stdout, "\n");
    }
}

static void add_count(GString *text, uint64_t count, const char *what)
{
    g_autofree char *figure = words_for_count(count);
    g_string_append_printf(text, "%s%s %s", text->len ? ", " : "", figure, what);
}

static void print_counts(const Finding *finding)
{
    static const char *const ends[] = {[TRIAL__END__INPUT_ENDED] = " That is the whole input.",
                                       [TRIAL__END__ENOUGH_ITEMS] = " For more, raise --limit.",
                                       [TRIAL__END__GAVE_UP] = " The rest of the input was not read."};
    const Metrics *metrics = finding->trial->metrics;
    g_autoptr(GString) text = g_string_new(NULL);
    add_count(text, metrics->read_count, "read");
    if (metrics->filter_count)
        add_count(text, metrics->filter_count, "filtered");
    if (metrics_skips(metrics))
        add_count(text, metrics_skips(metrics), "skipped");
    add_count(text, metrics->write_count, "to write.");
    terminal_print(stdout, PLAIN, "%s%s\n", text->str, finding->error ? "" : ends[finding->trial->end]);
}

static void print_log(char **log)
{
    size_t count = g_strv_length(log);
    for (size_t i = 0; i < MIN(count, MOST_LOG_LINES_SHOWN); i++)
        terminal_print(stdout, PLAIN, "log: %s\n", log[i]);
    if (count > MOST_LOG_LINES_SHOWN)
        terminal_print(stdout, PLAIN, "The log goes on; --json has more of it.\n");
}

/* The log has only the first line of each. */
static void print_advice_on_skips(const Trial *trial)
{
    g_autoptr(GHashTable) shown = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < trial->n_skips && g_hash_table_size(shown) < MOST_HINTS_SHOWN; i++) {
        const Fault *skip = trial->skips[i];
        char *hint = strstr(skip->message, "\nhint: ");
        if (hint && skip->file && g_hash_table_add(shown, hint))
            terminal_print(stdout, PLAIN, "hint for line %" G_GUINT64_FORMAT ":%s\n", (uint64_t)skip->line,
                           hint + strlen("\nhint:"));
    }
}

void finding_print(const Finding *finding)
{
    terminal_print(stdout, BOLD, "Step %s", finding->step_name);
    terminal_print(stdout, finding->verdict == VERDICT_FAILED ? RED : YELLOW, "%s",
                   finding->verdict == VERDICT_FAILED      ? " would fail"
                   : finding->verdict == VERDICT_NOT_TRIED ? " was not tried"
                                                           : "");
    terminal_put(stdout, "\n");
    const BatchValue *items = finding->items.as.many.values;
    (are_pages(items, finding->items.length) ? print_pages : print_items)(items, finding->items.length);
    print_log(finding->log);
    if (finding->trial)
        print_advice_on_skips(finding->trial);
    if (finding->trial && (!finding->error || finding->trial->metrics->read_count))
        print_counts(finding);
    if (finding->verdict == VERDICT_NOT_TRIED && finding->error)
        terminal_print(stdout, PLAIN, "%.*s\n", (int)strcspn(finding->error->message, "\n"), finding->error->message);
    FOR_EACH (const char, note, finding->notes)
        terminal_print(stdout, PLAIN, "%s\n", note);
}
