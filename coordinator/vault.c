#include "coordinator/vault.h"

#include <sodium.h>

#include "common/error.h"
#include "common/mask.h"

enum { OVERHEAD = crypto_secretbox_NONCEBYTES + crypto_secretbox_MACBYTES };

static bool has_something_to_hide(const Inputs *inputs)
{
    for (size_t i = 0; i < inputs->n_parameters; i++) {
        g_autofree char *masked = mask_text(inputs->parameters[i]->value, NULL);
        if (inputs->parameters[i]->secret || !g_str_equal(masked, inputs->parameters[i]->value))
            return true;
    }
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
    uint8_t *nonce = g_malloc(OVERHEAD + plain.len);
    randombytes_buf(nonce, crypto_secretbox_NONCEBYTES);
    crypto_secretbox_easy(nonce + crypto_secretbox_NONCEBYTES, plain.data, plain.len, nonce, key);
    record->encrypted_inputs = (Binary){OVERHEAD + plain.len, nonce};
}

Inputs *vault_open(const LaunchRecord *record, const uint8_t *key, GError **error)
{
    if (record->inputs)
        return message_copy(record->inputs);
    Binary box = record->encrypted_inputs;
    g_autofree uint8_t *plain = g_malloc(box.len + 1);
    if (box.len >= OVERHEAD && crypto_secretbox_open_easy(plain, box.data + crypto_secretbox_NONCEBYTES,
                                                          box.len - crypto_secretbox_NONCEBYTES, box.data, key) == 0)
        return message_unpack(&inputs__descriptor, plain, box.len - OVERHEAD);
    fail(error, "batch.config",
         "the parameters of execution %" G_GUINT64_FORMAT " were encrypted under another coordinator key\n"
         "hint: Launch it with batchctl run, giving them again.",
         record->execution_id);
    return NULL;
}
