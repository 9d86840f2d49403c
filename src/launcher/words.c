#include "launcher/words.h"

#include <ctype.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Response files may name each other, even in a cycle. */
enum { MAX_RESPONSE_FILES = 64, MAX_FILE_BYTES = 64 << 20 };

typedef struct {
    BtWords *words;
    int files_left;
    bool file_follows;
} Expansion;

static const char *take(BtWords *words, char *word)
{
    if (word && words->count == words->capacity) {
        size_t capacity = 2 * words->capacity + 64;
        char **items = realloc(words->items, capacity * sizeof *items);

        if (!items) {
            free(word);
            return NULL;
        }
        words->items = items;
        words->capacity = capacity;
    }
    if (word)
        words->items[words->count++] = word;
    return word;
}

const char *bt_words_add(BtWords *words, const char *format, ...)
{
    va_list arguments;
    char *word;

    va_start(arguments, format);
    int length = vasprintf(&word, format, arguments);
    va_end(arguments);
    return length < 0 ? NULL : take(words, word);
}

void bt_words_clear(BtWords *words)
{
    for (size_t i = 0; i < words->count; i++)
        free(words->items[i]);
    free(words->items);
    *words = (BtWords){0};
}

bool bt_word_among(const char *word, const char *list)
{
    size_t length = strlen(word);

    if (length == 0 || strchr(word, ' '))
        return false;
    for (const char *at = list; (at = strstr(at, word)); at++) {
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    }
    return false;
}

char *bt_read_text(const char *path)
{
    struct stat status;

    /* Opening a pipe could wait for ever. */
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > MAX_FILE_BYTES)
        return NULL;
    FILE *file = fopen(path, "r");
    if (!file)
        return NULL;
    char *text = malloc((size_t)status.st_size + 1);
    if (text)
        text[fread(text, 1, (size_t)status.st_size, file)] = '\0';
    fclose(file);
    return text;
}

void bt_make_parents(const char *path)
{
    char folder[PATH_MAX];

    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0777);
    }
}

/* Unquotes the next word in place, by GCC's rules, and moves *cursor past it. */
static const char *next_word(char **cursor)
{
    char *in = *cursor + strspn(*cursor, " \t\r\n\f\v");
    char *word = in, *out = in, quote = '\0';

    if (!*in)
        return NULL;
    for (; *in && (quote || !isspace((unsigned char)*in)); in++) {
        if (*in == '\\' && in[1])
            *out++ = *++in;
        else if (*in == quote)
            quote = '\0';
        else if (!quote && (*in == '"' || *in == '\''))
            quote = *in;
        else
            *out++ = *in;
    }
    *cursor = *in ? in + 1 : in;
    *out = '\0';
    return word;
}

static void expand(Expansion *expansion, const char *word)
{
    const char *path = expansion->file_follows ? word : bt_after(word, "@");

    /* These are nvcc's spellings. */
    expansion->file_follows = bt_word_among(word, " --options-file -optf ");
    if (expansion->file_follows)
        return;
    if (bt_starts_with(word, "--options-file=") || bt_starts_with(word, "-optf="))
        path = strchr(word, '=') + 1;

    char *text = path && expansion->files_left > 0 ? bt_read_text(path) : NULL;
    if (!text) {
        take(expansion->words, strdup(word));
        return;
    }
    expansion->files_left--;
    char *cursor = text + (bt_starts_with(text, "\xef\xbb\xbf") ? 3 : 0);
    while ((word = next_word(&cursor)))
        expand(expansion, word);
    free(text);
}

void bt_words_expand(BtWords *words, char *const *command)
{
    Expansion expansion = {.words = words, .files_left = MAX_RESPONSE_FILES};

    for (; *command; command++)
        expand(&expansion, *command);
}
