#include "report/report.h"

int total_words(const Count *counts, int size)
{
    int total = 0;

    for (int i = 0; i < size; i++)
        total += counts[i].times;
    return total;
}
