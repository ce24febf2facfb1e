#include "worker/artifacts/catalog.h"

const BatchProperty reject_listener_properties[] = {
    {"file", BATCH_PROPERTY_PATH, true, NULL, "The file that gets a JSON line for each skipped item."},
    {0},
};
