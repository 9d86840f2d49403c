#include "text/words.h"

#include <ctype.h>

bool read_word(FILE *text, char word[WORD_SIZE])
{
    int length = 0;

    for (int c; (c = getc(text)) != EOF;) {
        bool in_word = isalpha(c);

        if (!in_word && length > 0)
            break;
        if (in_word && length < WORD_SIZE - 1)
            word[length++] = (char)c;
    }
    word[length] = '\0';
    return length > 0;
}
