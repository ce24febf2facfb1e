#include "worker/artifacts/rows/properties.h"
#include "worker/artifacts/catalog.h"

#define URL_SUMMARY "The database: sqlite:PATH, or postgresql://USER@HOST/NAME."
#define PATIENT_SUMMARY \
    "The longest wait for a lock, or for a server that does not answer. The SQL itself may take longer."

const BatchProperty sql_batchlet_properties[] = {
    {"url", BATCH_PROPERTY_PATH, true, NULL, URL_SUMMARY},
    {"statement", BATCH_PROPERTY_TEXT, true, NULL,
     "SQL: one statement, or several with semicolons. They commit together."},
    {"param.*", BATCH_PROPERTY_TEXT, false, NULL, "The value for one :name in the statement."},
    {"timeout", BATCH_PROPERTY_TEXT, false, "60s", PATIENT_SUMMARY},
    {0},
};

const BatchProperty sql_reader_properties[] = {
    {"url", BATCH_PROPERTY_PATH, true, NULL, URL_SUMMARY},
    {"query", BATCH_PROPERTY_TEXT, true, NULL, "One SELECT, or a call of a function or procedure that gives a cursor."},
    {"key", BATCH_PROPERTY_TEXT, false, NULL,
     "Columns of the query that are unique together, to order, resume and split by."},
    {"columns", BATCH_PROPERTY_TEXT, false, NULL,
     "The columns to keep, and any types to convert them to, as in: id, base:decimal."},
    {"fetch-size", BATCH_PROPERTY_COUNT, false, "1000", "How many rows are fetched at a time."},
    {"param.*", BATCH_PROPERTY_TEXT, false, NULL, "The value for one :name in the query."},
    {"timeout", BATCH_PROPERTY_TEXT, false, "60s", PATIENT_SUMMARY},
    ROWS_PROPERTIES,
    {0},
};

const BatchProperty sql_writer_properties[] = {
    {"url", BATCH_PROPERTY_PATH, true, NULL, URL_SUMMARY},
    {"table", BATCH_PROPERTY_TEXT, false, NULL, "The table, as NAME or SCHEMA.NAME. Fields go to columns by name."},
    {"create", BATCH_PROPERTY_BOOL, false, "false", "Makes the table from the items' fields, if it is missing."},
    {"upsert-key", BATCH_PROPERTY_TEXT, false, NULL, "Columns of a unique key. An item updates the row with its key."},
    {"statement", BATCH_PROPERTY_TEXT, false, NULL, "In place of table: SQL to run for each item, with :field in it."},
    {"route", BATCH_PROPERTY_TEXT, false, NULL, "The field whose value chooses each item's table."},
    {"table.*", BATCH_PROPERTY_TEXT, false, NULL, "The table for one value of the route field."},
    {"timeout", BATCH_PROPERTY_TEXT, false, "60s",
     "The longest wait for a lock, an answer, or a lost server's return."},
    {0},
};
