/* loader.h: finds the code behind a ref. */
#pragma once
#include <glib.h>

#include "worker/artifacts/batchyard.h"

/* Each fills in `artifact`, or fails with batch.config. */
bool loader_find_builtin(const char *ref, BatchArtifact *artifact, GError **error);

/* `file` is within `folder`. With no `name`, the artifact called `ref`, or the plugin's only one. */
bool loader_find_plugin(const char *folder, const char *file, const char *name, const char *ref,
                        BatchArtifact *artifact, GError **error);

/* Compiled code in the wrong element would do nothing, and so pass for a validator or a listener that has no objection.
 */
bool loader_check_role(const BatchArtifact *artifact, const char *ref, const char *element, GError **error);
