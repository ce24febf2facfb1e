/* executor.h: the process that runs users' code, one task at a time, for one execution. */
#pragma once

/* Returns the exit code. */
int executor_main(const char *const *argv);
