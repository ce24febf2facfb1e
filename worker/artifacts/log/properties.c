#include "worker/artifacts/catalog.h"

const BatchProperty log_listener_properties[] = {{0}};

const BatchProperty log_writer_properties[] = {{0}};
