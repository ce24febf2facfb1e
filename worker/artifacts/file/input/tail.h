/* tail.h: finds the lines that `skip-last-lines` passes over, from the end, so that no other need be decoded. */
#pragma once
#include "worker/artifacts/file/input/file.h"
#include "worker/artifacts/file/input/stored.h"

/* Gives the stored offset at which they begin, which is not before `top`. */
bool input_tail_find(StoredFile *file, const InputReading *reading, const char *encoding, uint64_t top, uint64_t *tail,
                     GError **error);
