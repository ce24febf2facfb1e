#include "worker/artifacts/file/output/encoder.h"

#define BYTES(literal) literal, sizeof(literal) - 1

/* The file holds the text twice, encoded as two pieces. */
static const struct Case {
    const char *path, *encoding;
    bool wants_bom;
    const char *text, *file;
    size_t size;
} cases[] = {
    {"/encoder/utf8", "utf-8", false, "ë", BYTES("ëë")},
    {"/encoder/utf8-with-bom", NULL, true, "a", BYTES("\uFEFFaa")},
    {"/encoder/no-bom-in-a-code-page", "cp1252", true, "ë", BYTES("\xEB\xEB")},
    {"/encoder/ebcdic", "IBM037", false, "A", BYTES("\xC1\xC1")},
    {"/encoder/own-bom-once", "UTF-16", true, "z", BYTES("\xFF\xFEz\0z\0")},
    {"/encoder/bom-only-if-wanted", "UTF-16BE", false, "z", BYTES("\0z\0z")},
    {"/encoder/pieces-end-unshifted", "ISO-2022-JP", false, "あ", BYTES("\x1B$B$\"\x1B(B\x1B$B$\"\x1B(B")},
};

static void check(const void *row)
{
    const struct Case *c = row;
    OutputEncoder encoder;
    g_assert_true(output_encoder_init(&encoder, c->encoding, NULL));
    g_autoptr(GString) file = g_string_new(NULL);
    output_encoder_begin(&encoder, c->wants_bom, file);
    for (int piece = 0; piece < 2; piece++) {
        size_t start = file->len;
        g_assert_true(output_encode(&encoder, g_string_append(file, c->text), start, NULL));
    }
    g_assert_cmpmem(file->str, file->len, c->file, c->size);
    output_encoder_clear(&encoder);
}

static void refusal_names_the_character(void)
{
    OutputEncoder encoder;
    g_assert_false(output_encoder_init(&encoder, "no-such-encoding", NULL));
    g_assert_true(output_encoder_init(&encoder, "latin1", NULL));
    g_autoptr(GString) text = g_string_new("ë 日本");
    g_autoptr(GError) error = NULL;
    g_assert_false(output_encode(&encoder, text, 0, &error));
    g_assert_cmpstr(error->message, ==, "\"日\" (U+65E5) cannot be written in encoding \"latin1\"");
    g_assert_cmpstr(text->str, ==, "ë 日本");
    output_encoder_clear(&encoder);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i], check);
    g_test_add_func("/encoder/refusal-names-the-character", refusal_names_the_character);
    return g_test_run();
}
