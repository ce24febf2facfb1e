/* collections.h: loops over GLib's containers. */
#pragma once
#include <glib.h>

#define FOR_EACH(Type, item, array)                                             \
    for (guint item##_index = 0, item##_more = 1; item##_more; item##_more = 0) \
        for (Type *item = NULL; item##_index < (array)->len && ((item) = (array)->pdata[item##_index]); item##_index++)

/* The table must not change meanwhile, and its order must not reach any output. */
#define FOR_EACH_VALUE(Type, item, table)                                                                          \
    for (GHashTableIter item##_iter, *item##_more = (g_hash_table_iter_init(&item##_iter, (table)), &item##_iter); \
         item##_more; item##_more = NULL)                                                                          \
        for (Type *item = NULL; g_hash_table_iter_next(&item##_iter, NULL, (void **)&(item));)
