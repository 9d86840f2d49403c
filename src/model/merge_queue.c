#include "model/merge_queue.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

bool bt_queue_entry_parse(const char *branch, BtQueueEntry *entry)
{
    if (!branch)
        return false;
    branch = bt_or(bt_text_after(branch, "refs/"), branch);
    branch = bt_or(bt_text_after(branch, "heads/"), branch);

    const char *target = bt_text_after(branch, "gh-readonly-queue/");
    const char *slash = target ? strrchr(target, '/') : NULL;
    const char *number =
        slash ? bt_text_after(slash, "/pr-") : bt_text_after(branch, "merge-requests/");
    char *rest;

    if (!number || !g_ascii_isdigit(*number))
        return false;
    *entry = (BtQueueEntry){.request = strtol(number, &rest, 10)};
    if (!slash)
        return bt_equal(rest, "/train");
    entry->target = target;
    entry->target_size = (size_t)(slash - target);
    entry->base = bt_nonempty(bt_text_after(rest, "-"));
    return true;
}
