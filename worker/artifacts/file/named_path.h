/* named_path.h: a column's name as the way to a nested field, as in `customer.name`, `to/city` or `amount/@currency`.
 */
#pragma once
#include "worker/artifacts/columns.h"

typedef struct NamedPath NamedPath;

/* NULL if the name is not like those. */
NamedPath *named_path_new(const char *name);
void named_path_free(NamedPath *path);

/* NULL if the record has no such field. A list on the way has no one field to give: then it is that list, and `forked`
 * is set. Each name is matched as a column's is. */
const BatchValue *named_path_follow(NamedPath *path, const BatchValue *record, bool *forked);
