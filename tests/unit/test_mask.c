#include "common/mask.h"

static const struct Case {
    const char *name, *text, *shown;
    const char *compared; /* NULL: as shown */
} cases[] = {
    {"plain", "postgresql://ada:pw@db/pay", "postgresql://ada:****@db/pay", NULL},
    {"at-in-password", "postgresql://ada:p@w@db/pay", "postgresql://ada:****@db/pay", NULL},
    {"slash-in-password", "postgresql://ada:p/w?x=y@db/pay", "postgresql://ada:****@db/pay", NULL},
    {"at-in-user", "postgresql://ada@hq:p/w@db/pay", "postgresql://ada@hq:****@db/pay", NULL},
    {"bracket-in-user", "https://a[1]:pw@db/pay", "https://a[1]:****@db/pay", NULL},
    {"port-and-query", "postgresql://db:5432/pay?user=me@x", "postgresql://db:5432/pay?user=me@x", NULL},
    {"hosts-and-query", "postgresql://a:1,b:2/pay?user=me@x", "postgresql://a:1,b:2/pay?user=me@x", NULL},
    {"ipv6-and-query", "postgresql://[::1]/pay?user=me@x", "postgresql://[::1]/pay?user=me@x", NULL},
    {"password-and-query", "postgresql://:pw@db/pay?user=me@x", "postgresql://:****@db/pay?user=me@x", NULL},
    {"password-in-query", "postgresql://db:1/pay?password=a@b&c=d", "postgresql://db:1/pay?password=****&c=d", NULL},
    {"path-on-the-web", "http://host:80/@ada", "http://host:80/@ada", NULL},
    {"path-or-password", "https://ada:p@w/x@y", "https://ada:****@y", "https://ada:****@w/x@y"},
    {"port-or-password", "postgresql://ada:1/x@y", "postgresql://ada:****@y", "postgresql://ada:1/x@y"},
    {"two-urls", "redis://:a@b and redis://c:1/0 d@e", "redis://:****@b and redis://c:1/0 d@e", NULL},
};

static void check_case(const void *row)
{
    const struct Case *c = row;
    g_autofree char *shown = mask_text(c->text, NULL), *compared = mask_exactly(c->text);
    g_assert_cmpstr(shown, ==, c->shown);
    g_assert_cmpstr(compared, ==, c->compared ? c->compared : c->shown);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/mask/", cases[i].name, NULL);
        g_test_add_data_func(path, &cases[i], check_case);
    }
    return g_test_run();
}
