#include "worker/artifacts/rows/properties.h"
#include "worker/artifacts/catalog.h"

#define AS_DATA " Substituted values are data."

const BatchProperty command_batchlet_properties[] = {
    {"command", BATCH_PROPERTY_TEXT, true, NULL, "What sh runs. Its output goes to the job's log." AS_DATA},
    {0},
};

const BatchProperty command_reader_properties[] = {
    {"command", BATCH_PROPERTY_TEXT, true, NULL,
     "What sh runs. It prints a line of JSON for each item, and the same again after a restart." AS_DATA},
    ROWS_PROPERTIES,
    {0},
};

const BatchProperty command_processor_properties[] = {
    {"command", BATCH_PROPERTY_TEXT, true, NULL,
     "What sh runs. It answers each line of JSON with one: the item, null, or {\"$error\": {...}}." AS_DATA},
    {"timeout", BATCH_PROPERTY_TEXT, false, "10m", "The longest wait for one answer, or for the program's end."},
    {0},
};

const BatchProperty command_writer_properties[] = {
    {"command", BATCH_PROPERTY_TEXT, true, NULL, "What sh runs. It reads a line of JSON for each item." AS_DATA},
    {"resumable", BATCH_PROPERTY_BOOL, false, "false",
     "The program saves each item before it reads on, and no run of it writes over another's, even if that cannot be "
     "seen."},
    {0},
};
