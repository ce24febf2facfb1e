#include "worker/artifacts/http/libcurl.h"

#include "common/library.h"

Libcurl curl;

bool libcurl_load(GError **error)
{
#define LIBCURL_SYMBOL(name) {"curl_" #name, (void **)&curl.name},
    static const LibrarySymbol symbols[] = {LIBCURL_FUNCTIONS(LIBCURL_SYMBOL)};
    static Library library = {.file = "libcurl.so.4",
                              .purpose = "the library for HTTP",
                              .package = "libcurl4",
                              .symbols = symbols,
                              .count = G_N_ELEMENTS(symbols)};
    return library_load(&library, error);
}
