/* batch_xml.h: the short names that a folder's batch.xml and META-INF/batch.xml give to artifacts. */
#pragma once
#include "common/arena.h"
#include "jsl/faults.h"

typedef struct {
    const char *id, *target; /* its id and class */
    const char *file;        /* the batch.xml, as messages name it */
    int line;
    const char *folder; /* of the batch.xml */
} Alias;

/* The Aliases of both files, which live in the arena. */
GPtrArray *batch_xml_read(Arena *arena, const char *folder, JslFaults *faults);

/* The file that an alias leads to, and for a plugin the artifact's name in it, if it gives one. NULL after a fault. */
char *batch_xml_locate(const Alias *alias, const char *folder, const char **name_in_plugin, JslFaults *faults);
