#include "formats/decision.h"

#include "base/timestamp.h"
#include "formats/json_fields.h"

static int kind_of(const json_t *record)
{
    return bt_word_index(bt_decision_kind_names, bt_or(bt_json_text(record, "decision"), ""));
}

bool bt_is_decision(const json_t *record)
{
    return json_number_value(json_object_get(record, "schema")) == BT_DECISION_SCHEMA &&
           kind_of(record) >= 0;
}

BtDecision *bt_decision_from_json(const json_t *record, int64_t time_ms, GError **error)
{
    g_autoptr(GError) fault = NULL;
    const json_t *undo = bt_json_given(record, "undo");
    double seconds = bt_json_number(json_object_get(record, "ts"));
    int kind = kind_of(record);
    BtDecision it = {.kind = (BtDecisionKind)MAX(kind, 0), .undo = json_is_true(undo)};

    if (kind < 0)
        bt_fail(&fault, BT_ERROR_INPUT, "'decision' must be accept, rename, merge or retire");
    else if (undo && !json_is_boolean(undo))
        bt_fail(&fault, BT_ERROR_INPUT, "'undo' must be true or false");
    else if (!bt_known(time_ms) && !(seconds >= 0 && seconds <= BT_MAX_TIME_MS / 1000.0))
        bt_fail(&fault, BT_ERROR_INPUT, "'ts' must be seconds since 1970");
    else
        it.time_ms = bt_known(time_ms) ? time_ms : bt_seconds_to_ms(seconds);
    it.site = bt_json_get_text(record, "machine", &fault);
    it.name = bt_json_get_text(record, "job", &fault);
    it.commit = bt_json_get_text(record, "sha", &fault);
    it.descendant = bt_json_get_text(record, "descendant_sha", &fault);
    it.new_site = bt_json_get_text(record, "new_machine", &fault);
    it.new_name = bt_json_get_text(record, "new_job", &fault);
    it.note = bt_json_get_text(record, "note", &fault);
    return bt_check(fault, error) && bt_decision_check(&it, error) ? bt_decision_copy(&it) : NULL;
}

json_t *bt_decision_to_json(const BtDecision *it)
{
    json_t *record =
        json_pack("{si ss sf}", "schema", BT_DECISION_SCHEMA, "decision",
                  bt_decision_kind_names[it->kind], "ts", bt_ms_to_seconds(it->time_ms));

    bt_json_set_text(record, "machine", it->site);
    bt_json_set_text(record, "job", it->name);
    bt_json_set_text(record, "sha", it->commit);
    bt_json_set_text(record, "descendant_sha", it->descendant);
    bt_json_set_text(record, "new_machine", it->new_site);
    bt_json_set_text(record, "new_job", it->new_name);
    bt_json_set_text(record, "note", it->note);
    if (it->undo)
        json_object_set_new(record, "undo", json_true());
    return record;
}
