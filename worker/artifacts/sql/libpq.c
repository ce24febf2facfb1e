#include "worker/artifacts/sql/libpq.h"

#include <dlfcn.h>

#include "common/error.h"

Libpq pq;

static bool fail_to_load(GError **error)
{
    return fail(error, "batch.config",
                "cannot load PostgreSQL's client library: %s\nhint: Install libpq5, version 14 or later, on this host.",
                dlerror());
}

bool libpq_load(GError **error)
{
#define LIBPQ_SYMBOL(name) {"PQ" #name, (void **)&pq.name},
    static const struct {
        const char *name;
        void **address;
    } symbols[] = {LIBPQ_FUNCTIONS(LIBPQ_SYMBOL)};
    static bool loaded;
    if (loaded)
        return true;

    void *library = dlopen("libpq.so.5", RTLD_LAZY);
    if (!library)
        return fail_to_load(error);
    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++) {
        *symbols[i].address = dlsym(library, symbols[i].name);
        if (!*symbols[i].address)
            return fail_to_load(error);
    }
    loaded = true;
    return true;
}
