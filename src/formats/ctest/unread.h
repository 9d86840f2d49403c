/* Files that come with a build and are kept unread: coverage, dynamic analysis and uploads. */
#pragma once

#include "formats/input.h"
#include "model/sink.h"

/* A part that says nothing of time or size. The build's names may be NULL. */
typedef struct BtCtestUnread {
    char *file_name; /* after its element, such as "Coverage.xml" */
    char *site, *name, *stamp;
} BtCtestUnread;

/* Reads as much as is needed to decide. NULL for any other input. */
BtCtestUnread *bt_ctest_unread_find(BtInput *input);
/* The same, by the head alone. */
BtCtestUnread *bt_ctest_unread_peek(const BtInput *input);
void bt_ctest_unread_free(BtCtestUnread *unread);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtCtestUnread, bt_ctest_unread_free)

/* Adds `file` to the build that `part` names, even a finished one, and leaves its times alone.
 * With no file, it only makes the build. The caller finishes the sink. */
bool bt_ctest_keep_file(BtSink *sink, BtPart part, const BtFile *file, BtReceipt *receipt,
                        GError **error);
