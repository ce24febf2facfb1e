/* table.h: aligned columns. */
#pragma once
#include "batchctl/terminal.h"

typedef struct Table Table;

/* The headings are separated by "|", and each may start with a mark:
 *   >  The column is aligned to the right.
 *   ~  It is cut short where the terminal is too narrow.
 *   ?  It is aligned to the right, and left out where others would be cut too short.
 *   !  Of the last column: where the terminal is too narrow, its cells go below their rows.
 * If all are empty but for that, there is no row of headings. */
Table *table_new(const char *headings);

/* The same, from a list that ends with NULL. Each heading starts with one of those marks, or else "<". */
Table *table_new_marked(char *const *headings);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Each adds the next cell, row by row. Text may be NULL. */
void table_add(Table *table, const char *text);
void table_take(Table *table, char *text);
void table_take_styled(Table *table, char *text, Style style);
void table_add_id(Table *table, uint64_t id);
void table_add_status(Table *table, Status status);

/* These leave out the columns in which every cell is empty. */
size_t table_width(const Table *table);
char *table_text(Table *table, FILE *stream, size_t room); /* escaped and styled; each line ends with a break */
void table_print(Table *table);
