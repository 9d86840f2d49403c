/* Lists of strings, and the response files that stand for some of a command's words. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Starts zeroed, and owns its items. Without memory a word is dropped: the build must continue. */
typedef struct {
    char **items;
    size_t count, capacity;
} BtWords;

/* Lends the new item, or gives NULL. */
const char *bt_words_add(BtWords *words, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Adds the words of `command`, with the content of each response file in its place. */
void bt_words_expand(BtWords *words, char *const *command);
void bt_words_clear(BtWords *words);

/* All of a plain file and a NUL, for the caller to free; NULL if it cannot be read. */
char *bt_read_text(const char *path);

/* Makes the folders before each slash of `path`. Whoever writes there next sees a failure. */
void bt_make_parents(const char *path);

static inline uint64_t bt_hash_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

/* `list` has its words between blanks, with one at each end too. */
bool bt_word_among(const char *word, const char *list);

static inline bool bt_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* What follows `prefix`, or NULL if `text` does not start with it. */
static inline const char *bt_after(const char *text, const char *prefix)
{
    return bt_starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

static inline bool bt_ends_with(const char *text, const char *suffix)
{
    return strlen(text) >= strlen(suffix) &&
           strcmp(text + strlen(text) - strlen(suffix), suffix) == 0;
}

static inline const char *bt_file_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}
