#include "batchctl/words.h"

#include <inttypes.h>
#include <string.h>

#include "common/suggest.h"

enum { LONGEST_VALUE_SHOWN = 100 };

char *words_for_count(uint64_t count)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" PRIu64, count);
    for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
        g_string_insert_c(text, at, ',');
    return g_string_free(text, false);
}

char *words_for_rate(double rate)
{
    if (rate >= 999950)
        return g_strdup_printf("%.1fM", rate / 1e6);
    if (rate >= 999.5)
        return g_strdup_printf("%.1fk", rate / 1e3);
    return g_strdup_printf("%.*f", rate < 9.95 ? 1 : 0, rate);
}

char *words_for_duration(Millis duration)
{
    int64_t seconds = duration / 1000, minutes = seconds / 60;
    if (seconds < 1)
        return g_strdup_printf("%" PRId64 "ms", MAX(duration, 0));
    if (minutes < 1)
        return g_strdup_printf("%" PRId64 ".%" PRId64 "s", seconds, duration % 1000 / 100);
    if (minutes < 60)
        return g_strdup_printf("%" PRId64 "m%02" PRId64 "s", minutes, seconds % 60);
    return g_strdup_printf("%" PRId64 "h%02" PRId64 "m", minutes / 60, minutes % 60);
}

char *words_for_span(Millis start, Millis end)
{
    return start ? words_for_duration((end ? end : clock_wall()) - start) : NULL;
}

char *words_for_time(Millis time)
{
    g_autoptr(GDateTime) local = time ? g_date_time_new_from_unix_local(time / 1000) : NULL;
    return local ? g_date_time_format(local, "%Y-%m-%d %H:%M:%S") : NULL;
}

const char *words_for_exit_status(Status status, const char *exit_status)
{
    return g_strcmp0(exit_status, status_name(status)) == 0 ? NULL : exit_status;
}

char *words_for_pairs(Pair *const *pairs, size_t count)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *value = g_utf8_make_valid(pairs[i]->value, -1);
        bool cut = g_utf8_strlen(value, -1) > LONGEST_VALUE_SHOWN;
        if (cut)
            *g_utf8_offset_to_pointer(value, LONGEST_VALUE_SHOWN) = '\0';
        const char *quote = strchr(value, ' ') ? "\"" : "";
        g_string_append_printf(text, "%s%s=%s%s%s%s", i ? " " : "", pairs[i]->name, quote, value, cut ? "..." : "",
                               quote);
    }
    return g_string_free(text, false);
}

char *words_for_list(char *const *names, size_t count)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", names[i]);
    return g_string_free(text, false);
}

char *words_for_shell(const char *word)
{
    bool harmless = *word && !word[strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=.,:/@%")];
    return harmless ? g_strdup(word) : g_shell_quote(word);
}

char *words_for_guess(const char *typed, GStrvBuilder *known)
{
    g_auto(GStrv) names = g_strv_builder_end(known);
    const char *near = suggest(typed, (const char *const *)names);
    return near && !g_str_equal(near, typed) ? g_strdup_printf("Did you mean \"%s\"? ", near) : g_strdup("");
}

void words_wrap(GString *out, const char *text, size_t width)
{
    const char *last_break = strrchr(out->str, '\n');
    size_t indent = (size_t)g_utf8_strlen(last_break ? last_break + 1 : out->str, -1), column = indent;
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (char **word = words; *word; word++) {
        size_t length = (size_t)g_utf8_strlen(*word, -1);
        if (column > indent && column + 1 + length > width) {
            g_string_append_printf(out, "\n%*s", (int)indent, "");
            column = indent;
        } else if (column > indent) {
            g_string_append_c(out, ' ');
            column++;
        }
        g_string_append(out, *word);
        column += length;
    }
}
