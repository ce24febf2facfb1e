/* bundle.h: gathers the files that travel with a job. The same files always pack to the same bytes. */
#pragma once
#include "batchctl/prepare/lua_source.h"
#include "common/message.h"
#include "jsl/scope.h"

/* What it points to outlives the bundler. */
typedef struct {
    GPtrArray *folders;   /* see folders.h; none for a job whose file is gone */
    const Bundle *stored; /* stands in for files that are gone; may be NULL */
    bool check_syntax;
    JslFaults *faults;
} BundleSources;

typedef struct Bundler Bundler;

Bundler *bundler_new(const BundleSources *sources, const char *job_name, GBytes *job_xml);
void bundler_free(Bundler *bundler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bundler, bundler_free)

bool bundler_has_ref(const Bundler *bundler, const char *ref);

/* Each of these three also takes along the modules that a script requires. */
void bundler_add_ref(Bundler *bundler, const char *ref, const char *file, const char *name_in_plugin);
bool bundler_add_stored_ref(Bundler *bundler, const char *ref);
void bundler_add_inline_script(Bundler *bundler, JslText script);

/* The value of the job property batch.files. */
void bundler_add_listed(Bundler *bundler, const JslResolved *list);

/* From now on files are taken only in case they are needed, so a faulty script among them is none of the job's faults.
 * It begins with all that the scripts so far could require by a computed name. */
void bundler_begin_guessing(Bundler *bundler);

/* The packed Bundle. */
GBytes *bundler_pack(const Bundler *bundler);
