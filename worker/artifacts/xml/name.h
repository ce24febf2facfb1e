/* name.h: field names as XML names. A character that can't stand in one is spelled _x0020_, as in SQL/XML. */
#pragma once
#include <glib.h>
#include <stdbool.h>

#include "common/value_type.h"

/* The name is UTF-8. */
void xml_name_escape(GString *out, BatchBytes name);

/* Undoes that, in place, and gives the new size. */
size_t xml_name_unescape(char *name, size_t size);

/* Less any prefix. */
BatchBytes xml_name_local(BatchBytes name);

/* Whether two names differ only in prefix, ASCII letter case, hyphens and underscores. */
bool xml_name_alike(BatchBytes left, BatchBytes right);
