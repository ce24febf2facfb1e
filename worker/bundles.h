/* bundles.h: the jobs' files that a worker has been sent, laid out on its disk. */
#pragma once
#include "common/message.h"

typedef struct {
    char *folder;
    Bundle *outline; /* of its files, only the job XML */
    Fault *fault;    /* why it could not be laid out, or NULL */
    int users;
} CachedBundle;

typedef struct Bundles Bundles;

/* Makes a private folder under `scratch`, which bundles_free() removes. */
Bundles *bundles_new(const char *scratch, GError **error);
void bundles_free(Bundles *bundles);

void bundles_add(Bundles *bundles, Binary packed);

/* NULL if it has to be fetched. The caller counts itself among the users. */
CachedBundle *bundles_find(Bundles *bundles, const char *hash);

/* Removes what has no users, once there is more than a little of it. */
void bundles_trim(Bundles *bundles);
