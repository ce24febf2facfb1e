/* catalog.h: the built-ins' names and properties. It needs none of their code, so batchctl links it too. */
#pragma once
#include <glib.h>

#include "worker/artifacts/batchyard.h"

typedef struct {
    const char *name;
    const char *element; /* where it may stand: "reader", "listener"... */
    const char *summary;
    const BatchProperty *properties;
} CatalogEntry;

/* Ends with a row of zeros. */
extern const CatalogEntry catalog[];

const CatalogEntry *catalog_find(const char *name);

/* Each family defines its tables in its properties.c. */
extern const BatchProperty auto_mapper_properties[];
extern const BatchProperty command_batchlet_properties[];
extern const BatchProperty command_processor_properties[];
extern const BatchProperty command_reader_properties[];
extern const BatchProperty command_writer_properties[];
extern const BatchProperty csv_reader_properties[];
extern const BatchProperty csv_writer_properties[];
extern const BatchProperty download_processor_properties[];
extern const BatchProperty fixed_reader_properties[];
extern const BatchProperty fixed_writer_properties[];
extern const BatchProperty json_reader_properties[];
extern const BatchProperty json_writer_properties[];
extern const BatchProperty line_reader_properties[];
extern const BatchProperty line_writer_properties[];
extern const BatchProperty list_reader_properties[];
extern const BatchProperty log_listener_properties[];
extern const BatchProperty log_writer_properties[];
extern const BatchProperty mkdir_batchlet_properties[];
extern const BatchProperty move_batchlet_properties[];
extern const BatchProperty reject_listener_properties[];
extern const BatchProperty remove_batchlet_properties[];
extern const BatchProperty sql_batchlet_properties[];
extern const BatchProperty sql_reader_properties[];
extern const BatchProperty sql_writer_properties[];
extern const BatchProperty unzip_batchlet_properties[];
extern const BatchProperty xml_reader_properties[];
extern const BatchProperty xml_writer_properties[];
extern const BatchProperty zip_batchlet_properties[];

/* The row that covers `name`, or NULL. */
const BatchProperty *property_find(const BatchProperty *table, const char *name);

/* One property as a job gives it. */
typedef struct {
    const char *name;
    const char *value; /* empty counts as absent; NULL if it is not known yet */
    const char *gap;   /* the first expression in it that has no default and came out empty, or NULL */
} GivenProperty;

/* Both fail with batch.config. The first refuses an unknown name or a bad value, the second a missing property. */
bool property_check(const char *ref, const BatchProperty *table, const GivenProperty *given, GError **error);
bool property_check_required(const char *ref, const BatchProperty *table, const GivenProperty *given, size_t count,
                             GError **error);
