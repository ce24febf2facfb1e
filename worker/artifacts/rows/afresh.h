/* afresh.h: how a hint ends, when a restart finds that its input has changed. */
#pragma once

#define INPUT_AFRESH "or start afresh with --new, after removing any rows that went to a database."
