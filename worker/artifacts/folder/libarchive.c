#include "worker/artifacts/folder/libarchive.h"

#include "common/error.h"
#include "common/library.h"

Libarchive libarchive;

bool libarchive_load(GError **error)
{
#define LIBARCHIVE_SYMBOL(name) {"archive_" #name, (void **)&libarchive.name},
    static const LibrarySymbol symbols[] = {LIBARCHIVE_FUNCTIONS(LIBARCHIVE_SYMBOL)};
    static Library library = {.file = "libarchive.so.13",
                              .purpose = "the library for zip archives",
                              .package = "libarchive13",
                              .symbols = symbols,
                              .count = G_N_ELEMENTS(symbols)};
    return library_load(&library, error);
}

bool libarchive_fail(Archive *archive, GError **error, const char *what, ...)
{
    va_list arguments;
    va_start(arguments, what);
    g_autofree char *text = g_strdup_vprintf(what, arguments);
    va_end(arguments);
    const char *cause = libarchive.error_string(archive);
    g_autofree char *said = g_strchomp(g_utf8_make_valid(cause ? cause : "it is damaged", -1));
    return fail(error, "batch.io", "%s: %s", text, said);
}
