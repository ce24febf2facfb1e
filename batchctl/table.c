#include "batchctl/table.h"

#include <inttypes.h>

enum { COLUMN_GAP = 2 };

typedef struct {
    char *text; /* escaped */
    Style style;
} Cell;

typedef struct {
    size_t width;
    bool to_the_right, used;
} Column;

struct Table {
    Column *columns;
    size_t column_count;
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

Table *table_new(const char *headings)
{
    g_auto(GStrv) names = g_strsplit(headings, "|", -1);
    Table *table = g_new0(Table, 1);
    table->column_count = g_strv_length(names);
    table->columns = g_new0(Column, table->column_count);
    table->cells = g_array_new(false, false, sizeof(Cell));
    for (size_t i = 0; i < table->column_count; i++) {
        table->columns[i].to_the_right = names[i][0] == '>';
        add_cell(table, names[i] + table->columns[i].to_the_right, BOLD);
    }
    return table;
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
    table_add(table, text);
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

static void print_row(const Table *table, const Cell *row)
{
    /* Spaces are owed until some text follows, so that no line ends in them. */
    size_t owed = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        if (!column->used)
            continue;
        size_t padding = column->width - terminal_width(row[i].text);
        owed += column->to_the_right ? padding : 0;
        if (*row[i].text) {
            terminal_print(stdout, PLAIN, "%*s", (int)owed, "");
            terminal_print(stdout, row[i].style, "%s", row[i].text);
            owed = 0;
        }
        owed += COLUMN_GAP + (column->to_the_right ? 0 : padding);
    }
    terminal_print(stdout, PLAIN, "\n");
}

void table_print(const Table *table)
{
    for (size_t first = 0; first < table->cells->len; first += table->column_count)
        print_row(table, &g_array_index(table->cells, Cell, first));
}
