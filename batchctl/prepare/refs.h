/* refs.h: checks a job with its refs, and bundles what they lead to. */
#pragma once
#include "batchctl/prepare/bundle.h"

/* With `for_running`, it also bundles all that a ref or file could turn out to be, where that is not known yet. */
void refs_check_job(const JslJob *job, const JslBindings *bindings, const BundleSources *sources, Bundler *bundler,
                    bool for_running);
