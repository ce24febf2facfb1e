/* limits.h: the stated limits, and the numbers that name formats. */
#pragma once
#include <stddef.h>

#define BATCHYARD_VERSION "0.1.0"

enum {
    PROTOCOL_VERSION = 1,
    RECORD_FORMAT = 1,
    CHECKPOINT_FORMAT = 1,
};

enum {
    MAX_VALUE_DEPTH = 100,
    MAX_JOB_DEPTH = 100,
    MAX_ATTRIBUTES = 100, /* of one element */
    MAX_PARAMETERS = 1000,
    MAX_BUNDLE_FILES = 100000,
    MAX_VALIDATOR_SECONDS = 60,
    MAX_LISTED_FAULTS = 1000,
    MAX_PARTITIONS = 100000,
    MAX_COLUMNS = 100000,
    MAX_SCRIPT_SHAPES = 20000, /* different lists of field names that the scripts of an executor make */
    MAX_LOG_LINES = 1000000,
};

#define MEBIBYTE ((size_t)1 << 20)
#define MAX_JOB_FILE_SIZE (16 * MEBIBYTE)
#define MAX_SUBSTITUTED_SIZE (32 * MEBIBYTE)
#define MAX_BUNDLE_SIZE (128 * MEBIBYTE)
#define MAX_PARAMETER_SIZE (1 * MEBIBYTE)
#define MAX_RECORD_SIZE (64 * MEBIBYTE)
#define MAX_CHECKPOINT_SIZE (16 * MEBIBYTE)
#define MAX_MESSAGE_SIZE (256 * MEBIBYTE)
#define MAX_FAULT_SIZE (1 * MEBIBYTE)
#define MAX_UNSAVED_LOG_SIZE (16 * MEBIBYTE)
#define MAX_LOG_LINE_SIZE ((size_t)16 * 1024)

/* What a receiver takes: a message, with room for its envelope and the job XML that goes with an executor's first. */
#define MAX_FRAME_SIZE (MAX_MESSAGE_SIZE + MAX_JOB_FILE_SIZE + MEBIBYTE)
