/* history.jsonl in memory: one timings record for each sha, machine and job.
 *
 * The record with the highest `ts` wins, and a tie goes to the incoming one. It keeps the earliest
 * `ts` of those that it replaced as `first_ts`, and their times as `other_runs`. But one that was
 * made from a log or from the forge's steps always loses to one that was recorded, and one from a
 * pack loses to either. Records with no sha are told apart by `ts`. Legs of a matrix that share a
 * job's name get names of their own. Nothing is dropped: a record of a newer schema stays in the
 * file unread, and a damaged line is set aside. Both are reported with bt_warn when they are met.
 */
#pragma once

#include "formats/input.h"
#include "history/spooled.h"

typedef struct BtHistory BtHistory;

/* One that belongs to no file, and cannot be saved. */
BtHistory *bt_history_new(void);
/* A missing file is an empty history; one that cannot be read is an error. */
BtHistory *bt_history_load(const char *path, GError **error);
void bt_history_free(BtHistory *history);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BtHistory, bt_history_free)

const char *bt_history_path(const BtHistory *history);
BtRecordSpool *bt_history_spool(const BtHistory *history);
bool bt_history_is_changed(const BtHistory *history);

/* `record` is copied. */
bool bt_history_merge_record(BtHistory *history, const json_t *record, GError **error);
/* A timings file or another history. A bad timings file is an error and changes nothing; a damaged
 * line among good ones is set aside. */
bool bt_history_merge_input(BtHistory *history, BtInput *input, GError **error);

/* BtSpooled, by ts, machine and job; none of a newer schema. The array is the caller's, and the
 * records are lent until the next merge. */
GPtrArray *bt_history_records(BtHistory *history);
/* Likewise every BtDecision, also those that later ones have replaced. */
GPtrArray *bt_history_decisions(BtHistory *history);
/* As bt_job_rules_new. Records keep the names that they came with. */
GPtrArray *bt_history_job_rules(BtHistory *history);
/* An array of the lines in which a webhook's messages are remembered. */
json_t *bt_history_webhook_lines(BtHistory *history);

/* The caller of these two holds the file's lock (history/lock.h). */

/* Merges what others have saved meanwhile, adds damaged lines to PATH.damaged, then replaces the
 * file that was loaded, atomically and durably. Writes nothing if nothing changed. */
bool bt_history_save(BtHistory *history, GError **error);
/* Merges the copy at `path`, if there is one, and replaces it with the whole. */
bool bt_history_save_copy(BtHistory *history, const char *path, GError **error);
