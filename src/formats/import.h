/* Detects each input's format from its content and runs that format's reader into a sink. */
#pragma once

#include "formats/import_options.h"
#include "formats/input.h"
#include "model/sink.h"

/* One call of `import`: its files that name no build of their own form one build. */
typedef struct BtImport BtImport;

BtImport *bt_import_new(BtSink *sink, const BtImportOptions *options);
void bt_import_free(BtImport *import);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtImport, bt_import_free)

/* Stores one input, whole or not at all. */
bool bt_import_input(BtImport *import, BtInput *input, GError **error);
/* Stores files, and the files of known formats in folders, in an order that suits them. A bad
 * file does not stop the others: each is reported, and then the call fails. */
bool bt_import_paths(BtImport *import, const char *const *paths, GError **error);
