#include "batchctl/web/microhttpd.h"

#include "common/library.h"

Microhttpd mhd;

bool microhttpd_load(GError **error)
{
#define MICROHTTPD_SYMBOL(name) {"MHD_" #name, (void **)&mhd.name},
    static const LibrarySymbol symbols[] = {MICROHTTPD_FUNCTIONS(MICROHTTPD_SYMBOL)};
    static Library library = {.file = "libmicrohttpd.so.12",
                              .purpose = "the web server's library",
                              .package = "libmicrohttpd12",
                              .symbols = symbols,
                              .count = G_N_ELEMENTS(symbols)};
    return library_load(&library, error);
}
