/* plan.h: what a mapper returns, checked. */
#pragma once
#include "common/message.h"
#include "common/value_type.h"

/* Fails with batch.script, or batch.limit. */
Plan *plan_from_value(const BatchValue *value, GError **error);

bool plan_check_size(size_t partitions, GError **error);
