/* microhttpd.h: libmicrohttpd, loaded on first use because linking it slows the start of every command. */
#pragma once
#include <glib.h>
#include <microhttpd.h>
#include <stdbool.h>

// clang-format off
#define MICROHTTPD_FUNCTIONS(X) \
    X(add_response_header) X(create_response_from_buffer) X(destroy_response) X(get_connection_info) \
    X(get_connection_values) X(lookup_connection_value) X(queue_response) X(start_daemon) X(stop_daemon)
// clang-format on

/* MHD_example() is mhd.example(). */
typedef struct {
#define MICROHTTPD_MEMBER(name) __typeof__(MHD_##name) *(name);
    MICROHTTPD_FUNCTIONS(MICROHTTPD_MEMBER)
} Microhttpd;

extern Microhttpd mhd;

bool microhttpd_load(GError **error);
