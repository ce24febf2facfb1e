/* builtins.h: whether a job uses a built-in artifact rightly. */
#pragma once
#include "jsl/check.h"
#include "worker/artifacts/catalog.h"

void builtin_check_use(const CatalogEntry *builtin, const JslSite *site, const JslBindings *bindings,
                       JslFaults *faults);
