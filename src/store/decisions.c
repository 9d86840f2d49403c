#include "store/decisions.h"

#include "base/digest.h"
#include "base/text.h"
#include "model/job_rules.h"
#include "store/scope.h"

/* Any filter may be null. */
static GPtrArray *find(BtStore *store, const char *project, BtValue subject, BtValue except_kind)
{
    GPtrArray *decisions = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(BtSql) sql = bt_sql_new(
        "SELECT d.kind, p.name, d.site, d.name, d.sha, d.new_site, d.new_name, d.note, d.undo,"
        " d.time_ms, d.descendant_sha FROM decisions d, projects p WHERE p.id = d.project_id");

    bt_scope_add(store, sql);
    bt_sql_add(sql, " AND p.name = ?", bt_text(project));
    bt_sql_add(sql, " AND d.subject = ?", subject);
    bt_sql_add(sql, " AND d.kind <> ?", except_kind);
    g_autoptr(BtRows) rows = bt_db_query_sql(store->db, sql);
    while (bt_rows_next(rows)) {
        BtDecision it = {.kind = (BtDecisionKind)bt_rows_int(rows)};

        it.project = bt_rows_text(rows);
        it.site = bt_rows_text(rows);
        it.name = bt_rows_text(rows);
        it.commit = bt_rows_text(rows);
        it.new_site = bt_rows_text(rows);
        it.new_name = bt_rows_text(rows);
        it.note = bt_rows_text(rows);
        it.undo = bt_rows_bool(rows);
        it.time_ms = bt_rows_int(rows);
        it.descendant = bt_rows_text(rows);
        g_ptr_array_add(decisions, bt_decision_copy(&it));
    }
    g_ptr_array_sort(decisions, bt_decisions_oldest_first);
    return decisions;
}

GPtrArray *bt_store_find_decisions(BtStore *store, const char *project, GError **error)
{
    return bt_store_checked(store, find(store, project, bt_null(), bt_null()), error);
}

GPtrArray *bt_store_job_rules(BtStore *store, const char *project)
{
    g_autoptr(GPtrArray) decisions =
        find(store, bt_or(project, "default"), bt_null(), bt_int(BT_DECISION_ACCEPT));

    return bt_job_rules_new(decisions);
}

/* The texts themselves could be too long for an index. */
static char *subject_of(const BtDecision *it)
{
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(text, "%d%c%s%c%s%c%s%c%s", (int)it->kind, 0, bt_or(it->site, ""), 0,
                    bt_or(it->name, ""), 0, bt_or(it->commit, ""), 0, bt_or(it->descendant, ""));
    return bt_digest_base64(bt_digest(text->str, text->len));
}

bool bt_decision_save(BtStore *store, int64_t project_id, const BtDecision *it)
{
    g_autofree char *subject = subject_of(it);
    g_autoptr(GPtrArray) held =
        find(store, bt_or(it->project, "default"), bt_text(subject), bt_null());

    if (held->len > 0 && bt_decision_compare(it, held->pdata[0]) <= 0)
        return false;
    bt_db_run(store->db, "DELETE FROM decisions WHERE project_id = $1 AND subject = $2",
              BT_VALUES(bt_int(project_id), bt_text(subject)));
    bt_db_run(store->db,
              "INSERT INTO decisions (project_id, subject, kind, site, name, sha, new_site,"
              " new_name, note, undo, time_ms, descendant_sha)"
              " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)",
              BT_VALUES(bt_int(project_id), bt_text(subject), bt_int(it->kind), bt_text(it->site),
                        bt_text(it->name), bt_text(it->commit), bt_text(it->new_site),
                        bt_text(it->new_name), bt_text(it->note), bt_int(it->undo),
                        bt_int(it->time_ms), bt_text(it->descendant)));
    return true;
}
