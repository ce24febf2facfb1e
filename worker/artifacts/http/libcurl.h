/* libcurl.h: the library behind HTTP, loaded on first use. */
#pragma once
/* CURLOPT_PROTOCOLS has a successor, which is not in every supported version. */
#define CURL_DISABLE_DEPRECATION
#include <curl/curl.h>
#include <glib.h>
#include <stdbool.h>

// clang-format off
#define LIBCURL_FUNCTIONS(X) \
    X(easy_getinfo) X(easy_init) X(easy_reset) X(easy_setopt) X(easy_strerror) \
    X(multi_add_handle) X(multi_info_read) X(multi_init) X(multi_perform) X(multi_poll) X(multi_remove_handle) \
    X(slist_append) X(slist_free_all)
// clang-format on

/* curl_example() is curl.example(). */
typedef struct {
#define LIBCURL_MEMBER(name) __typeof__(curl_##name) *(name);
    LIBCURL_FUNCTIONS(LIBCURL_MEMBER)
} Libcurl;

extern Libcurl curl;

bool libcurl_load(GError **error);
