/* invent.h: messages made from a fuzzer's bytes. Raw bytes would seldom unpack, and never name a live attempt. */
#pragma once
#include "common/message.h"
#include "tests/fuzz/fuzz.h"

/* Changes a few fields, at any depth, to anything that a peer could send. A zero byte changes none. */
void invent_changes(void *message, BatchBytes *rest);
