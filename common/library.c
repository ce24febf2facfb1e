#include "common/library.h"

#include <dlfcn.h>

#include "common/error.h"

static bool fail_to_load(const Library *library, GError **error)
{
    return fail(error, "batch.config", "cannot load %s: %s\nhint: Install %s on this host.", library->purpose,
                dlerror(), library->package);
}

bool library_load(Library *library, GError **error)
{
    if (library->loaded)
        return true;
    void *handle = dlopen(library->file, RTLD_LAZY);
    if (!handle)
        return fail_to_load(library, error);
    for (const LibrarySymbol *symbol = library->symbols; symbol < library->symbols + library->count; symbol++) {
        *symbol->address = dlsym(handle, symbol->name);
        if (!*symbol->address)
            return fail_to_load(library, error);
    }
    library->loaded = true;
    return true;
}
