#include "base/log.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

static void test_progress_is_erased_with_blanks(void)
{
    static const char wanted[] = "a 漢\r    \rdone";
    int terminal = posix_openpt(O_RDWR | O_NOCTTY), saved = dup(STDERR_FILENO);
    char shown[sizeof wanted] = "";

    g_assert_true(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    int screen = open(ptsname(terminal), O_WRONLY | O_NOCTTY);
    g_assert_cmpint(screen, >=, 0);
    dup2(screen, STDERR_FILENO);
    bt_progress("too early to be shown");
    while (poll(&(struct pollfd){terminal, POLLIN}, 1, 10) == 0)
        bt_progress("a 漢");
    bt_note("done");
    dup2(saved, STDERR_FILENO);
    close(saved);
    close(screen);

    for (size_t size = 0; size < sizeof shown - 1 && read(terminal, shown + size, 1) == 1;)
        size++;
    close(terminal);
    g_assert_cmpstr(shown, ==, wanted);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/log/progress-is-erased-with-blanks", test_progress_is_erased_with_blanks);
    return g_test_run();
}
