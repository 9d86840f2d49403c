#pragma once

extern "C" {
#include "text/counts.h"
}

bool matches(const char *word, const char *pattern);
int total_words(const Count *counts, int size);
/* Prints the words that match. */
void print_report(FILE *out, Count *counts, int size, const char *pattern);
