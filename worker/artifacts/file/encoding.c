#include "worker/artifacts/file/encoding.h"

#include <string.h>

#include "common/error.h"

bool encoding_is_utf8(const char *encoding)
{
    return g_ascii_strcasecmp(encoding, "UTF-8") == 0 || g_ascii_strcasecmp(encoding, "UTF8") == 0;
}

static char *encode_space(const char *encoding)
{
    return g_convert(" ", 1, encoding, "UTF-8", NULL, NULL, NULL);
}

bool encoding_is_ebcdic(const char *encoding)
{
    g_autofree char *space = encode_space(encoding);
    return space && *space == EBCDIC_SPACE;
}

bool encoding_check(const char *encoding, GError **error)
{
    /* `iconv -l` may print a name with two slashes after it. */
    const char *suffix = strstr(encoding, "//");
    if (suffix && suffix[2])
        return fail(error, "batch.config",
                    "the encoding \"%s\" would drop or replace characters without a word\nhint: Leave out \"%s\".",
                    encoding, suffix);
    g_autofree char *space = encode_space(encoding);
    return space || fail(error, "batch.config",
                         "the property \"encoding\" names the unknown encoding \"%s\"\nhint: `iconv -l` lists the "
                         "names, such as UTF-8, cp1252 and UTF-16LE.",
                         encoding);
}
