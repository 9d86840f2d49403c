#include "report/report.h"

#include <cstring>

bool matches(const char *word, const char *pattern)
{
    return std::strstr(word, pattern) != nullptr;
}
