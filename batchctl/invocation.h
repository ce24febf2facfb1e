/* invocation.h: one use of batchctl: what was typed, and the connection that it leads to. */
#pragma once
#include "batchctl/client.h"
#include "batchctl/options.h"
#include "batchctl/outcome.h"

typedef struct {
    Options options;
    char **arguments; /* those after the command; never NULL once they are read */
    char *prefix;     /* how a suggested command must begin, to reach the same coordinator */
    Arena *arena;     /* lent */
    Local *local;
    Client *client;
    uint64_t latest_of_instance; /* the last execution of the instance that is shown; 0 if that was not asked */
    int exit_code;               /* of a command that returns true */
} Invocation;

void invocation_clear(Invocation *invocation);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Invocation, invocation_clear)

/* Makes `client`, unless it is there. In local mode that starts the keeper. */
bool invocation_connect(Invocation *invocation, GError **error);

/* The same, but local mode is not started: that fails with ERROR_NOT_RUNNING. */
bool invocation_connect_if_running(Invocation *invocation, GError **error);

/* Connects, then client_ask(). */
Response *invocation_ask(Invocation *invocation, Request *request, GError **error);

/* Reads the first argument as an execution id. */
bool invocation_execution_id(const Invocation *invocation, uint64_t *id, GError **error);

/* Leaves `number` as it is if the option was not given. */
bool option_number(const char *name, const char *text, uint64_t least, uint64_t most, uint64_t *number, GError **error);

Request request_of(Request__Verb verb, uint64_t execution_id);
