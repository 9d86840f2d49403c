#pragma once

#include "text/words.h"

typedef struct {
    char word[WORD_SIZE];
    int times;
} Count;

/* Fills `counts` with the first `room` different words of the text. Returns how many. */
int count_words(FILE *text, Count *counts, int room);
