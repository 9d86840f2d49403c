/* One snippet of CMake's instrumentation, as a command or a test. */
#pragma once

#include "formats/json.h"
#include "model/sink.h"

/* `build_dir` is on this machine, or NULL. `name` is for messages. */
bool bt_snippet_give(const json_t *snippet, const char *name, const char *build_dir, BtSink *sink,
                     GError **error);

/* CMake's facts about the machine as a JSON object of texts, under the names that CTest's XML has
 * for them. */
json_t *bt_snippet_facts(json_t *information);
