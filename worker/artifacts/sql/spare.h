/* spare.h: keeps a server's session from one partition for the executor's next, which spares both a new process. */
#pragma once
#include "worker/artifacts/sql/sink.h"

/* Takes the sink's connection and checkpoint, with its database. They are closed soon, unless they are wanted again. */
void sql_spare_keep(SqlSink *sink, const char *step_key);

/* Gives them to a sink that has none, if it is of the same step and would open the same. Otherwise closes them. */
void sql_spare_take(SqlSink *sink, const char *step_key);
