/* vault.h: secrets and settings reach Redis only encrypted. */
#pragma once
#include "common/message.h"

/* What is locked starts with a zero byte, as no packed message does. */
GBytes *vault_lock(const void *data, size_t size, const uint8_t *key);

/* Gives back bytes that are not locked as they are. NULL if they were locked with another key. */
GBytes *vault_unlock(const void *data, size_t size, const uint8_t *key);

/* Whether a file of the packed Bundle spells out a URL with its password. */
bool vault_finds_password(Binary bundle);

/* A launch's parameters and settings. */
void vault_store(LaunchRecord *record, const Inputs *inputs, const uint8_t *key);

/* Fails if they were stored under another key. */
Inputs *vault_open(const LaunchRecord *record, const uint8_t *key, GError **error);
