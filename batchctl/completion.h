/* completion.h: what a shell may offer for the word under the cursor. The scripts in completions/ only pass it on. */
#pragma once

#define COMPLETION_ARGUMENT "--complete"

/* `words` are those after the program's name, up to and including that word, which may be empty.
 *
 * The first line of the output says which paths the shell should add: "none", "files", "folders" or "jobs". Each
 * further line is a word, a tab, and what it means. It starts nothing, and gives up on a coordinator within a second.
 */
int completion_main(char **words);
