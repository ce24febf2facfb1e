/* fault.h: makes faults fit to be kept and shown. */
#pragma once
#include "common/message.h"

/* Masks its texts, and then cuts each to `most` bytes. In the other order, part of a secret could stay. */
void fault_conceal(Fault *fault, const Inputs *inputs, size_t most);

/* A copy of a skipped item's fault, concealed, and short enough for many to be kept. */
Fault *fault_as_reject(const Fault *fault, const Inputs *inputs);

/* Adds to a repeated field that keeps only the latest `most`. */
void faults_push(Fault ***faults, size_t *count, Fault *taken, size_t most);
