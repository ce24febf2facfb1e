#include "batchctl/table.h"

#include <inttypes.h>

enum { COLUMN_GAP = 2, NARROWEST_CUT = 12 };

typedef struct {
    char *text; /* escaped */
    Style style;
} Cell;

typedef struct {
    size_t width;
    bool to_the_right, may_be_cut, used;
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
        table->columns[i] = (Column){.to_the_right = headings[i][0] == '>', .may_be_cut = headings[i][0] == '~'};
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
        *name = g_strconcat(*bare == '>' || *bare == '~' ? "" : "<", bare, NULL);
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

static void narrow(Table *table, size_t room)
{
    for (Column *column = table->columns; column < table->columns + table->column_count; column++) {
        size_t width = table_width(table);
        if (column->may_be_cut && column->width > NARROWEST_CUT && width > room)
            column->width -= MIN(width - room, column->width - NARROWEST_CUT);
    }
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
        owed += column->to_the_right ? padding : 0;
        if (*text) {
            g_string_append_printf(out, "%*s", (int)owed, "");
            terminal_style(out, stream, row[i].style, text);
            owed = 0;
        }
        owed += COLUMN_GAP + (column->to_the_right ? 0 : padding);
    }
    g_string_append_c(out, '\n');
}

char *table_text(Table *table, FILE *stream, size_t room)
{
    narrow(table, room);
    GString *out = g_string_new(NULL);
    for (size_t first = table->has_headings ? 0 : table->column_count; first < table->cells->len;
         first += table->column_count)
        append_row(out, stream, table, &g_array_index(table->cells, Cell, first));
    return g_string_free(out, false);
}

void table_print(Table *table)
{
    g_autofree char *text = table_text(table, stdout, terminal_size(stdout).columns);
    terminal_put(stdout, text);
}
