/* refusals.h: the error classes by which a coordinator says more of a refusal than its outcome does. */
#pragma once

#define ERROR_UNKNOWN "batch.refused.unknown"     /* no such execution, job or worker */
#define ERROR_FORBIDDEN "batch.refused.forbidden" /* not with this key */
#define ERROR_NOT_DEPLOYED "batch.config.not-deployed"
