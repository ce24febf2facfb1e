/* words.h: numbers, times and lists as people read them. */
#pragma once
#include "common/clock.h"
#include "common/message.h"

/* 1,234,567 */
char *words_for_count(uint64_t count);

/* 950, 12.3k, 4.1M */
char *words_for_rate(double rate);

/* 42ms, 3.1s, 5m07s, 2h05m */
char *words_for_duration(Millis duration);

/* From `start` until `end`, or until now if that is 0. NULL if it has not started. */
char *words_for_span(Millis start, Millis end);

/* In the local zone. NULL for 0. */
char *words_for_time(Millis time);

/* Lends the exit status, or gives NULL where it only repeats the batch status. */
const char *words_for_exit_status(Status status, const char *exit_status);

/* name=value name=value, with long values cut short. */
char *words_for_pairs(Pair *const *pairs, size_t count);

/* a, b, c */
char *words_for_list(char *const *names, size_t count);

/* Quoted only if a shell needs it. */
char *words_for_shell(const char *word);

/* 'Did you mean "run"? ', or "" if none of the names is near. It empties `known`. */
char *words_for_guess(const char *typed, GStrvBuilder *known);

/* Appends the text in lines of at most `width` columns. The first goes on where `out` ends; the others are indented as
 * far. */
void words_wrap(GString *out, const char *text, size_t width);
