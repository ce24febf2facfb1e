/* encoding.h: what readers and writers both need to know of an encoding, by its name in iconv. */
#pragma once
#include <glib.h>
#include <stdbool.h>

enum { EBCDIC_NEXT_LINE = 0x15, EBCDIC_LINE_FEED = 0x25, EBCDIC_SPACE = 0x40 };

/* U+0085, which is EBCDIC_NEXT_LINE, in UTF-8. */
#define NEXT_LINE "\xC2\x85"

/* Ctrl-Z, the same byte in every encoding that has it. */
enum { DOS_END_OF_FILE = 0x1a };

bool encoding_is_utf8(const char *encoding);
bool encoding_is_ebcdic(const char *encoding);

/* Fails with batch.config unless iconv knows the name, and would neither drop nor replace characters under it. */
bool encoding_check(const char *encoding, GError **error);
