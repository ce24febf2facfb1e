#include "worker/artifacts/sql/libpq.h"

#include "common/library.h"

Libpq pq;

bool libpq_load(GError **error)
{
#define LIBPQ_SYMBOL(name) {"PQ" #name, (void **)&pq.name},
    static const LibrarySymbol symbols[] = {LIBPQ_FUNCTIONS(LIBPQ_SYMBOL)};
    static Library library = {.file = "libpq.so.5",
                              .purpose = "PostgreSQL's client library",
                              .package = "libpq5, version 14 or later,",
                              .symbols = symbols,
                              .count = G_N_ELEMENTS(symbols)};
    return library_load(&library, error);
}
