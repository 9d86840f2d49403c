/* Makes one build of the inputs that name none ("loose" ones), and one step of what several of
 * them say about one command or test. docs/inputs.md states the rules.
 *
 * The order of calls: add the inputs, offer the hosts, settle, add the inputs whose format
 * is BT_FORMAT_LOOSE_LAST, store the hosts through bt_join_enrich, and give the rest. */
#pragma once

#include "formats/import.h"

typedef struct BtJoin BtJoin;

/* Both are borrowed. An input that turns out to name its build goes straight to `sink`. */
BtJoin *bt_join_new(BtSink *sink, const BtImportOptions *options);
void bt_join_free(BtJoin *join);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtJoin, bt_join_free)

/* Reads an input, whole or not at all. `modified_ms` is the time of a file that was found in a
 * folder, and so may be left over from an earlier build; else BT_UNKNOWN. */
bool bt_join_add(BtJoin *join, const BtFormat *format, BtInput *input, int64_t modified_ms,
                 GError **error);

/* Reads a CTest part or a timings record, whose build the loose inputs may be of. Nothing of it is
 * stored, and a fault in it is left for the read that does store it. */
void bt_join_offer_host(BtJoin *join, const BtFormat *format, BtInput *input);

/* Picks the host, leaves out what earlier builds left behind, and matches the rest. `folder` is
 * absolute, and is taken for the build folder if no input names one; it may be NULL. */
void bt_join_settle(BtJoin *join, const char *folder);

/* Says which input is read next, so that bt_join_enrich knows a host's steps. */
void bt_join_expect(BtJoin *join, const char *input_name);
/* Adds what the loose inputs know to that input's next command. It lasts until the next call. */
void bt_join_enrich(BtJoin *join, BtCommand *command);

/* Gives the sink what no host has carried. It is not finished. */
bool bt_join_give(BtJoin *join, GError **error);
