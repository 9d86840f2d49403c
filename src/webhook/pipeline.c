#include "webhook/pipeline.h"

#include "base/each.h"
#include "base/log.h"
#include "formats/decision.h"
#include "formats/json_read.h"
#include "formats/json_write.h"
#include "webhook/send.h"
#include "webhook/unreported.h"

enum { MOST_ATTEMPTS_PER_RUN = 10 };

static int64_t time_of(const json_t *line)
{
    double seconds = json_number_value(json_object_get(line, "ts"));

    return bt_seconds_to_ms(CLAMP(seconds, 0, BT_MAX_TIME_MS / 1000.0));
}

static BtMessageState state_of(const json_t *line)
{
    int state = bt_word_index(bt_message_state_names, bt_or(bt_json_text(line, "state"), ""));

    return (BtMessageState)MAX(state, BT_MESSAGE_SILENT);
}

static int oldest_first(const void *a, const void *b)
{
    const BtMessage *left = *(BtMessage *const *)a, *right = *(BtMessage *const *)b;
    int order = BT_COMPARE(left->created_ms, right->created_ms);

    return order ? order : strcmp(left->id, right->id);
}

static void add_attempt(BtMessage *message, const json_t *line)
{
    bool is_last = !bt_known(message->tried_ms) || time_of(line) > message->tried_ms;

    message->attempts++;
    if (message->state == BT_MESSAGE_SENT || !(is_last || state_of(line) == BT_MESSAGE_SENT))
        return;
    message->state = state_of(line);
    message->tried_ms = time_of(line);
    g_free(message->error);
    message->error = g_strdup(bt_json_text(line, "error"));
}

GPtrArray *bt_history_messages(BtHistory *history)
{
    g_autoptr(json_t) lines = bt_history_webhook_lines(history);
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *messages = g_ptr_array_new_with_free_func(bt_message_free);

    for (size_t i = 0; i < json_array_size(lines); i++) {
        const json_t *line = json_array_get(lines, i),
                     *findings = json_object_get(line, "findings");

        if (!json_is_array(findings))
            continue;
        BtMessage *message = bt_message_new(findings, state_of(line));
        message->created_ms = time_of(line);
        if (g_hash_table_contains(by_id, message->id)) { /* two pipelines found the same */
            bt_message_free(message);
            continue;
        }
        g_hash_table_insert(by_id, message->id, message);
        g_ptr_array_add(messages, message);
    }
    for (size_t i = 0; i < json_array_size(lines); i++) {
        const json_t *line = json_array_get(lines, i);
        BtMessage *message = g_hash_table_lookup(by_id, bt_or(bt_json_text(line, "webhook"), ""));

        if (message && !json_object_get(line, "findings"))
            add_attempt(message, line);
    }
    g_ptr_array_sort(messages, oldest_first);
    return messages;
}

static json_t *new_line(const BtMessage *message, int64_t ms)
{
    return json_pack("{si ss ss sf}", "schema", BT_DECISION_SCHEMA, "webhook", message->id, "state",
                     bt_message_state_names[message->state], "ts", bt_ms_to_seconds(ms));
}

static bool add_message(BtHistory *history, GPtrArray *messages, json_t *findings,
                        BtMessageState state, GError **error)
{
    /* A temporary store numbers its builds anew each time. */
    for (size_t i = 0; i < json_array_size(findings); i++) {
        json_object_del(json_array_get(findings, i), "build");
        json_object_del(json_array_get(findings, i), "previous_build");
    }
    BtMessage *message = bt_message_new(findings, state);
    g_autoptr(json_t) line = new_line(message, message->created_ms);

    g_ptr_array_add(messages, message);
    json_object_set(line, "findings", findings);
    return bt_history_merge_record(history, line, error);
}

static bool run(BtHistory *history, BtStore *store, const char *project, GError **error)
{
    g_autoptr(BtWebhook) webhook = bt_webhook_from_environment(NULL, NULL, error);
    g_autoptr(GPtrArray) messages = bt_history_messages(history);
    g_auto(BtUnreported) unreported =
        bt_unreported_begin(bt_messages_findings(messages), messages->len == 0);
    int attempts = 0;

    if (!webhook || !bt_unreported_add_project(&unreported, store, NULL, error))
        return false;
    if (unreported.is_first)
        bt_note("webhook: this is its first run, so only later regressions are sent");
    if (((unreported.is_first || json_array_size(unreported.silent)) &&
         !add_message(history, messages, unreported.silent, BT_MESSAGE_SILENT, error)) ||
        (json_array_size(unreported.fresh) &&
         !add_message(history, messages, unreported.fresh, BT_MESSAGE_PENDING, error)))
        return false;
    BT_EACH_POINTER (BtMessage, message, messages) {
        if (message->state != BT_MESSAGE_PENDING)
            continue;
        bool goes_on = bt_webhook_attempt(webhook, project, message);
        g_autoptr(json_t) line = new_line(message, message->tried_ms);

        bt_json_set_text(line, "error", message->error);
        if (!bt_history_merge_record(history, line, error))
            return false;
        if (!goes_on || ++attempts == MOST_ATTEMPTS_PER_RUN)
            break;
    }
    return true;
}

static bool is_set(const char *variable)
{
    return bt_nonempty(g_getenv(variable)) != NULL;
}

static bool differ(const char *a, const char *b)
{
    return bt_nonempty(a) && bt_nonempty(b) && !bt_equal(a, b);
}

static json_t *load_github_event(void)
{
    const char *path = bt_nonempty(g_getenv("GITHUB_EVENT_PATH"));
    g_autoptr(BtInput) input = path ? bt_input_open(path, NULL) : NULL;

    return input ? bt_json_load(input, BT_CHOICES("repository", "workflow_run"), NULL) : NULL;
}

/* What this is a pipeline of, if that is something whose history is not the project's. */
static const char *foreign_pipeline(void)
{
    g_autoptr(json_t) event = load_github_event();
    const json_t *repository = json_object_get(event, "repository");
    const json_t *cause = json_object_get(event, "workflow_run");
    const char *default_branch =
        bt_or(g_getenv("BUILDTREND_DEFAULT_BRANCH"),
              bt_or(g_getenv("CI_DEFAULT_BRANCH"), bt_json_text(repository, "default_branch")));

    if (is_set("CI_MERGE_REQUEST_IID") || is_set("CI_EXTERNAL_PULL_REQUEST_IID") ||
        is_set("GITHUB_HEAD_REF") ||
        g_str_has_prefix(bt_or(g_getenv("GITHUB_EVENT_NAME"), ""), "pull_request") ||
        g_str_has_prefix(bt_or(bt_json_text(cause, "event"), ""), "pull_request"))
        return "a merge request";
    if (json_is_true(json_object_get(repository, "fork")) ||
        differ(bt_json_text(json_object_get(cause, "head_repository"), "full_name"),
               bt_json_text(repository, "full_name")))
        return "a fork";
    if (differ(bt_or(g_getenv("CI_COMMIT_REF_NAME"), g_getenv("GITHUB_REF_NAME")), default_branch))
        return "another branch than the default one";
    return NULL;
}

bool bt_webhook_run_in_pipeline(BtHistory *history, BtStore *store, const char *project)
{
    g_autoptr(GError) error = NULL;

    if (!bt_webhook_is_in_environment())
        return false;
    const char *foreign = foreign_pipeline();
    if (foreign)
        bt_note("webhook: nothing is sent from a pipeline of %s", foreign);
    else if (!run(history, store, bt_or(project, "default"), &error))
        bt_warn("webhook: %s", error->message);
    return !foreign;
}
