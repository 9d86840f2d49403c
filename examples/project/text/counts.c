#include "text/counts.h"

#include <string.h>

int count_words(FILE *text, Count *counts, int room)
{
    Count next = {.times = 1};
    int used = 0;

    while (read_word(text, next.word)) {
        int at = 0;

        while (at < used && strcmp(counts[at].word, next.word) != 0)
            at++;
        if (at < used)
            counts[at].times++;
        else if (used < room)
            counts[used++] = next;
    }
    return used;
}
