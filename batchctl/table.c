#include "batchctl/table.h"

#include <inttypes.h>
#include <string.h>

enum { COLUMN_GAP = 2, READABLE_CUT = 20, NARROWEST_CUT = 12, INDENT_BELOW = 4 };

typedef enum { LEFT = '<', RIGHT = '>', CUT = '~', LESSER = '?', REMARK = '!' } Mark;

typedef struct {
    char *text; /* escaped */
    Style style;
} Cell;

typedef struct {
    size_t width;
    Mark mark;
    bool used; /* has text, and a place in the rows */
} Column;

struct Table {
    Column *columns;
    size_t column_count;
    bool has_headings;
    GArray *cells; /* the headings first */
};

static void add_cell(Table *table, const char *text, Style style)
{
    Cell cell = {terminal_escape(text), style};
    Column *column = &table->columns[table->cells->len % table->column_count];
    column->width = MAX(column->width, terminal_width(cell.text));
    column->used |= *cell.text && table->cells->len >= table->column_count;
    g_array_append_val(table->cells, cell);
}

Table *table_new_marked(char *const *headings)
{
    Table *table = g_new0(Table, 1);
    table->column_count = g_strv_length((char **)headings);
    table->columns = g_new0(Column, table->column_count);
    table->cells = g_array_new(false, false, sizeof(Cell));
    for (size_t i = 0; i < table->column_count; i++) {
        table->columns[i] = (Column){.mark = (Mark)headings[i][0]};
        table->has_headings |= headings[i][1] != '\0';
        add_cell(table, headings[i] + 1, BOLD);
    }
    return table;
}

Table *table_new(const char *headings)
{
    g_auto(GStrv) names = g_strsplit(headings, "|", -1);
    for (char **name = names; *name; name++) {
        g_autofree char *bare = *name;
        *name = g_strconcat(*bare && strchr(">~?!", *bare) ? "" : "<", bare, NULL);
    }
    return table_new_marked(names);
}

void table_free(Table *table)
{
    for (size_t i = 0; i < table->cells->len; i++)
        g_free(g_array_index(table->cells, Cell, i).text);
    g_array_unref(table->cells);
    g_free(table->columns);
    g_free(table);
}

void table_add(Table *table, const char *text)
{
    add_cell(table, text, PLAIN);
}

void table_take(Table *table, char *text)
{
    table_take_styled(table, text, PLAIN);
}

void table_take_styled(Table *table, char *text, Style style)
{
    add_cell(table, text, style);
    g_free(text);
}

void table_add_id(Table *table, uint64_t id)
{
    table_take(table, id ? g_strdup_printf("%" PRIu64, id) : NULL);
}

void table_add_status(Table *table, Status status)
{
    add_cell(table, status_name(status), status_style(status));
}

size_t table_width(const Table *table)
{
    size_t width = 0;
    for (const Column *column = table->columns; column < table->columns + table->column_count; column++)
        if (column->used)
            width += (width ? COLUMN_GAP : 0) + column->width;
    return width;
}

static size_t readable_width(const Table *table)
{
    size_t width = table_width(table);
    for (const Column *column = table->columns; column < table->columns + table->column_count; column++)
        if (column->used && column->mark == CUT)
            width -= column->width - MIN(column->width, READABLE_CUT);
    return width;
}

static Column *widest_to_cut(const Table *table)
{
    Column *widest = NULL;
    for (Column *column = table->columns; column < table->columns + table->column_count; column++)
        if (column->used && column->mark == CUT && column->width > (widest ? widest->width : NARROWEST_CUT))
            widest = column;
    return widest;
}

static void narrow(Table *table, size_t room)
{
    for (size_t i = table->column_count; i-- > 0;) {
        Column *column = &table->columns[i];
        if ((column->mark == REMARK && table_width(table) > room) ||
            (column->mark == LESSER && readable_width(table) > room))
            column->used = false;
    }
    for (Column *column; table_width(table) > room && (column = widest_to_cut(table));)
        column->width--;
}

static void append_remark_below(GString *out, FILE *stream, const Table *table, const Cell *row, size_t room)
{
    size_t last = table->column_count - 1;
    if (table->columns[last].mark != REMARK || table->columns[last].used || !*row[last].text)
        return;
    g_autofree char *text = terminal_cut(row[last].text, MAX(room, NARROWEST_CUT) - INDENT_BELOW);
    g_string_append_printf(out, "%*s", INDENT_BELOW, "");
    terminal_style(out, stream, row[last].style, text);
    g_string_append_c(out, '\n');
}

static void append_row(GString *out, FILE *stream, const Table *table, const Cell *row)
{
    /* Spaces are owed until some text follows, so that no line ends in them. */
    size_t owed = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        if (!column->used)
            continue;
        g_autofree char *text = terminal_cut(row[i].text, column->width);
        size_t padding = column->width - terminal_width(text);
        bool to_the_right = column->mark == RIGHT || column->mark == LESSER;
        owed += to_the_right ? padding : 0;
        if (*text) {
            g_string_append_printf(out, "%*s", (int)owed, "");
            terminal_style(out, stream, row[i].style, text);
            owed = 0;
        }
        owed += COLUMN_GAP + (to_the_right ? 0 : padding);
    }
    g_string_append_c(out, '\n');
}

char *table_text(Table *table, FILE *stream, size_t room)
{
    narrow(table, room);
    GString *out = g_string_new(NULL);
    if (table->has_headings)
        append_row(out, stream, table, &g_array_index(table->cells, Cell, 0));
    for (size_t first = table->column_count; first < table->cells->len; first += table->column_count) {
        const Cell *row = &g_array_index(table->cells, Cell, first);
        append_row(out, stream, table, row);
        append_remark_below(out, stream, table, row, room);
    }
    return g_string_free(out, false);
}

void table_print(Table *table)
{
    g_autofree char *text = table_text(table, stdout, terminal_size(stdout).columns);
    terminal_put(stdout, text);
}
