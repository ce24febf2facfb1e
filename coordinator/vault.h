/* vault.h: how a launch's parameters and settings are stored. Secrets and settings reach Redis only encrypted. */
#pragma once
#include "common/message.h"

void vault_store(LaunchRecord *record, const Inputs *inputs, const uint8_t *key);

/* Fails if they were stored under another key. */
Inputs *vault_open(const LaunchRecord *record, const uint8_t *key, GError **error);
