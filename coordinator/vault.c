#include "coordinator/vault.h"

#include <sodium.h>

#include "common/error.h"
#include "common/mask.h"

enum { NONCE_AT = 1, BOX_AT = NONCE_AT + crypto_secretbox_NONCEBYTES, OVERHEAD = BOX_AT + crypto_secretbox_MACBYTES };

GBytes *vault_lock(const void *data, size_t size, const uint8_t *key)
{
    uint8_t *locked = g_malloc0(OVERHEAD + size);
    randombytes_buf(locked + NONCE_AT, crypto_secretbox_NONCEBYTES);
    crypto_secretbox_easy(locked + BOX_AT, data, size, locked + NONCE_AT, key);
    return g_bytes_new_take(locked, OVERHEAD + size);
}

GBytes *vault_unlock(const void *data, size_t size, const uint8_t *key)
{
    const uint8_t *locked = data;
    if (size < OVERHEAD || locked[0] != 0)
        return g_bytes_new(data, size);
    g_autofree uint8_t *plain = g_malloc(size - OVERHEAD + 1);
    if (crypto_secretbox_open_easy(plain, locked + BOX_AT, size - BOX_AT, locked + NONCE_AT, key) != 0)
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&plain), size - OVERHEAD);
}

static bool has_password(const char *text)
{
    g_autofree char *masked = mask_text(text, NULL);
    return !g_str_equal(masked, text);
}

bool vault_finds_password(Binary bundle)
{
    g_autoptr(Bundle) files = message_unpack(&bundle__descriptor, bundle.data, bundle.len);
    for (size_t i = 0; files && i < files->n_files; i++) {
        Binary content = files->files[i]->content;
        g_autofree char *text = g_strndup((const char *)content.data, content.len);
        if (text && has_password(text))
            return true;
    }
    return false;
}

static bool has_something_to_hide(const Inputs *inputs)
{
    for (size_t i = 0; i < inputs->n_parameters; i++)
        if (inputs->parameters[i]->secret || has_password(inputs->parameters[i]->value))
            return true;
    return inputs->n_settings > 0;
}

void vault_store(LaunchRecord *record, const Inputs *inputs, const uint8_t *key)
{
    /* The rest stay readable, so that their executions can be restarted even if the key is lost. */
    if (!has_something_to_hide(inputs)) {
        record->inputs = message_copy(inputs);
        return;
    }
    g_auto(Arena) arena = {0};
    Binary plain = message_pack_in(&arena, inputs);
    record->encrypted_inputs.data =
        g_bytes_unref_to_data(vault_lock(plain.data, plain.len, key), &record->encrypted_inputs.len);
}

Inputs *vault_open(const LaunchRecord *record, const uint8_t *key, GError **error)
{
    if (record->inputs)
        return message_copy(record->inputs);
    g_autoptr(GBytes) plain = vault_unlock(record->encrypted_inputs.data, record->encrypted_inputs.len, key);
    if (plain)
        return message_unpack(&inputs__descriptor, g_bytes_get_data(plain, NULL), g_bytes_get_size(plain));
    fail(error, "batch.config",
         "execution %" G_GUINT64_FORMAT " has secrets, and was stored under another coordinator.key",
         record->execution_id);
    return NULL;
}
