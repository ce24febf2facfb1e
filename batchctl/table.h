/* table.h: aligned columns on stdout. */
#pragma once
#include "batchctl/terminal.h"

typedef struct Table Table;

/* The headings are separated by "|". One that starts with ">" heads a column that is aligned to the right. */
Table *table_new(const char *headings);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Each adds the next cell, row by row. Text may be NULL. */
void table_add(Table *table, const char *text);
void table_take(Table *table, char *text);
void table_add_id(Table *table, uint64_t id);
void table_add_status(Table *table, Status status);

/* Leaves out the columns in which every cell is empty. */
void table_print(const Table *table);
