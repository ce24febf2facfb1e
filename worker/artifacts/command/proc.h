/* proc.h: the small files in which /proc describes a process. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    char text[4096];
} ProcFile;

/* In place of a thread: the process, with the children that it has reaped. */
enum { PROC_WHOLE };

/* Returns whether it had any text. It has none if the thread is gone, or may not be looked into. */
bool proc_read(pid_t pid, pid_t thread, const char *name, ProcFile *file);

/* The number that follows the label, or 0. A leading zero makes it octal. */
int64_t proc_number(const ProcFile *file, const char *label);
