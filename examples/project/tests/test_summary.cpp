#include "report/report.h"

int main()
{
    const Count counts[] = {{"to", 2}, {"be", 3}};

    return total_words(counts, 2) != 5;
}
