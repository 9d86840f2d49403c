/* Submissions that are kept as files of a build, byte for byte. */
#pragma once

#include "server/route.h"

/* Whether the request is either step of ctest_submit(CDASH_UPLOAD). */
bool bt_upload_is_handshake(const BtRequest *request);
bool bt_upload_answer(const BtCall *call, GError **error);

/* Takes the body if it is a file that no reader wants, and then sets *taken. *build_id is set if
 * the file joined a build. */
bool bt_upload_take_unread(const BtCall *call, const BtImportOptions *options, bool *taken,
                           int64_t *build_id, GError **error);
