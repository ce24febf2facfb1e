/* fault_point.h: named places where the chaos tests kill a process, freeze it, or make something fail.
 *
 * They exist only in the build that `make chaos` makes. tests/chaos/README.md says how they are armed. */
#pragma once
#include <stdbool.h>

#ifdef FAULT_POINTS

/* Where the points are armed, or NULL. */
const char *fault_point_folder(void);

/* Whether the point is to fail now; if so, it has set errno. */
bool fault_point_pass(const char *name);

/* Passes the point "Type", and "Type.field" for each part that the message has. */
bool fault_point_pass_message(const void *message);

#define FAULT_POINT(name) ((void)fault_point_pass(name))
#define FAULT_FAILS(name) fault_point_pass(name)
#define FAULT_DROPS(message) fault_point_pass_message(message)

#else

#define FAULT_POINT(name) ((void)0)
#define FAULT_FAILS(name) false
#define FAULT_DROPS(message) false

#endif
