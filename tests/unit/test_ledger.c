/* commandWriter's positions of format 1 still say what they said. */
#include <string.h>

#include "common/value.h"
#include "worker/artifacts/command/ledger.h"

static const struct Case {
    const char *name;
    int64_t written;
    const char *overwritten;
    bool at_end;
    const char *refusal;
} cases[] = {
    {"/ledger/format-1/resumes", 7, NULL, false, NULL},
    {"/ledger/format-1/file-is-there", 7, "/", false, "write over \"/\""},
    {"/ledger/format-1/file-is-gone", 7, "/no/such/file", false, NULL},
    {"/ledger/format-1/at-end", 7, NULL, true, "all 7 items"},
    {"/ledger/format-1/at-end-of-nothing", 0, NULL, true, NULL},
};

static void check(const void *row)
{
    const struct Case *c = row;
    BatchValue saved[] = {batch_int(c->written), c->overwritten ? value_of_string(c->overwritten) : (BatchValue){0},
                          batch_bool(c->at_end)};
    g_auto(Ledger) ledger = {0};
    ledger_load(&ledger, &(BatchValue){.type = BATCH_LIST, .length = G_N_ELEMENTS(saved), .as.many.values = saved});
    g_assert_cmpint(ledger.written, ==, c->written);
    g_autoptr(GError) error = NULL;
    g_assert_cmpint(ledger_check(&ledger, false, &error), ==, !c->refusal);
    g_assert_true(!c->refusal || strstr(error->message, c->refusal));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].name, &cases[i], check);
    return g_test_run();
}
