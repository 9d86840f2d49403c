#include "report/report.h"

void print_report(FILE *out, Count *counts, int size, const char *pattern)
{
    for (int i = 0; i < size; i++) {
        if (matches(counts[i].word, pattern))
            fprintf(out, "%d %s\n", counts[i].times, counts[i].word);
    }
}
