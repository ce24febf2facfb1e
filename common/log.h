/* log.h: what a program says on stderr, as text or as JSON lines. Passwords in URLs are masked. */
#pragma once
#include <glib.h>
#include <stdbool.h>

typedef enum { LOG_LEVEL_INFO, LOG_LEVEL_WARNING, LOG_LEVEL_FATAL } LogLevel;

/* "text", which is the default, or "json". False for any other name. */
bool log_set_format(const char *name);
const char *log_format(void);

/* One line, with the time. As text, a fatal message is laid out as any command's error is. */
void log_write(LogLevel level, const char *format, va_list arguments) G_GNUC_PRINTF(2, 0);
