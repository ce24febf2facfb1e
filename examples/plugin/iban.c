/* A processor that checks an international bank account number, tidies it, and adds its country to the record. */
#include <batchyard.h>
#include <ctype.h>

enum { COUNTRY_LENGTH = 2, PREFIX_LENGTH = 4, SHORTEST = 15, LONGEST = 34 };

/* Without spaces, and in capitals. The engine frees the copy when the chunk ends. */
static BatchValue tidy(BatchContext *ctx, BatchBytes typed)
{
    char *text = batch_alloc(ctx, typed.size);
    size_t length = 0;
    for (size_t i = 0; i < typed.size; i++)
        if (typed.data[i] != ' ')
            text[length++] = (char)toupper((unsigned char)typed.data[i]);
    return batch_text(text, length);
}

/* With its prefix moved to the end, and A to Z read as 10 to 35, an IBAN leaves 1 when it is divided by 97. */
static bool is_valid(const char *iban, size_t length)
{
    if (length < SHORTEST || length > LONGEST)
        return false;
    int remainder = 0;
    for (size_t i = 0; i < length; i++) {
        char c = iban[(i + PREFIX_LENGTH) % length];
        if (c >= '0' && c <= '9')
            remainder = (remainder * 10 + c - '0') % 97;
        else if (c >= 'A' && c <= 'Z')
            remainder = (remainder * 100 + c - 'A' + 10) % 97;
        else
            return false;
    }
    return remainder == 1;
}

static bool process(void *self, BatchContext *ctx, BatchValue *record)
{
    (void)self; /* It would be what .create returned, but this artifact keeps no state. */
    const char *column = batch_property(ctx, "column");
    int index = record->type == BATCH_RECORD ? batch_schema_find(record->as.many.schema, column) : -1;
    if (index < 0)
        return batch_fail(ctx, "batch.config", "the item has no field \"%s\"", column);

    BatchValue iban = tidy(ctx, batch_format(ctx, &record->as.many.values[index]));
    if (!is_valid(iban.as.text, iban.length))
        return batch_fail(ctx, "iban.invalid", "\"%.*s\" is not an IBAN", (int)iban.length, iban.as.text);

    record->as.many.values[index] = iban;
    const BatchSchema *wider = batch_schema_with(record->as.many.schema, "country");
    *batch_record_extend(ctx, record, wider) = batch_text(iban.as.text, COUNTRY_LENGTH);
    return true;
}

static const BatchProperty properties[] = {
    {.name = "column", .fallback = "iban", .summary = "The field that holds the account number."},
    {0},
};

static const BatchArtifact iban = {
    .size = sizeof(BatchArtifact),
    .name = "iban",
    .properties = properties,
    .processor = &(const BatchProcessor){.process = process},
};

const BatchArtifact *const *batch_plugin_v1(void)
{
    static const BatchArtifact *const artifacts[] = {&iban, NULL};
    return artifacts;
}
