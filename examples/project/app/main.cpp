#include "report/report.h"

int main(int argc, char **argv)
{
    constexpr int room = 1000;
    static Count counts[room];

    print_report(stdout, counts, count_words(stdin, counts, room), argc > 1 ? argv[1] : "");
}
