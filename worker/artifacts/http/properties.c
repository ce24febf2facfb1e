#include "worker/artifacts/catalog.h"

const BatchProperty download_processor_properties[] = {
    {"directory", BATCH_PROPERTY_PATH, true, NULL, "The folder for the files. One that is there is not fetched again."},
    {"timeout", BATCH_PROPERTY_TEXT, false, "60s",
     "The longest wait for the server's answer, or for one more KiB of it."},
    {0},
};
