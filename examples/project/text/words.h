#pragma once

#include <stdbool.h>
#include <stdio.h>

enum { WORD_SIZE = 64 };

/* Reads the next word, cut to fit. Returns false at the end of the text. */
bool read_word(FILE *text, char word[WORD_SIZE]);
