#include "text/words.h"

#include <string.h>

static bool first_word_is(char *text, const char *expected)
{
    FILE *file = fmemopen(text, strlen(text), "r");
    char word[WORD_SIZE];
    bool found = read_word(file, word);

    fclose(file);
    return found && strcmp(word, expected) == 0;
}

int main(void)
{
    bool ok = first_word_is("  one, two", "one");

    return !ok;
}
