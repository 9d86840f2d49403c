/* The merge by key: makes one step of what several inputs say about one command or test. An import
 * uses it on the inputs with no build of their own ("unattached" ones), and the store on what a
 * build has and what a new part brings.
 *
 * Records are one command if they share an output, relative to the build folder. An absolute path,
 * or an object name guessed from a trace's, matches by its longest ending if only one command has
 * that. Tests match by name. Each field comes from the first BtSource that has it. The best source
 * also says how many steps there were: `ar` and `ranlib` stay two, though Ninja logs one line.
 *
 * The "owner" is the CTest build or timings record that unattached inputs belong to. An import adds
 * the inputs and the possible owners, resolves, adds the inputs whose format is
 * BT_FORMAT_UNATTACHED_LAST, and gives the result to the sink. */
#pragma once

#include "formats/format.h"

typedef struct BtJoin BtJoin;

/* An input that turns out to name its build goes straight to `sink`, which is borrowed. */
BtJoin *bt_join_new(BtSink *sink);
void bt_join_free(BtJoin *join);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtJoin, bt_join_free)

/* Reads an input, whole or not at all. `modified_ms` is the time of a file that was found in a
 * folder, and so may be left over from an earlier build; else BT_UNKNOWN. */
bool bt_join_add(BtJoin *join, const BtFormat *format, BtInput *input, int64_t modified_ms,
                 GError **error);
/* Notes a folder with JUnit files in or below it, and gives its real path or NULL. Suites are
 * named from the folder that has all of these. */
const char *bt_join_add_report_dir(BtJoin *join, const char *folder);

/* Reads a CTest part or a timings record, whose build the unattached inputs may belong to. Nothing
 * of it is stored, and a fault in it is left for the read that does store it. */
void bt_join_add_possible_owner(BtJoin *join, const BtFormat *format, BtInput *input);

/* Picks the owner, leaves out what earlier builds left behind, and matches the rest. `folder` is
 * absolute, and is taken for the build folder if no input names one; it may be NULL. The build
 * began no earlier than `since_ms`, unless that is unknown. Resolving again drops the inputs that
 * were added since. */
void bt_join_resolve(BtJoin *join, const char *folder, int64_t since_ms);

/* Gives the sink the joined steps as one part. It is not finished. *stale is how many commands and
 * tests of earlier builds are left out. `loss_ms` is when the launcher last lost a record. */
bool bt_join_give(BtJoin *join, int64_t loss_ms, guint *stale, GError **error);

/* For the store: holds a BtCommand or a BtTest, whose `sources` say which inputs reported it. The
 * stored ones come first. */
void bt_join_hold_step(BtJoin *join, BtStepKind kind, const void *step, bool is_new);
/* `members` are the steps that `step` was made of, the best first, in the order they were added.
 */
typedef void (*BtJoinVisitor)(void *context, BtStepKind kind, const void *step,
                              const GArray *members);
bool bt_join_each_step(BtJoin *join, const char *binary_dir, BtJoinVisitor visit, void *context,
                       GError **error);
