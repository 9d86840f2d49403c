#include "webhook/send.h"

#include "base/each.h"
#include "base/log.h"
#include "formats/json_read.h"
#include "formats/json_write.h"
#include "net/transfer.h"
#include "net/url.h"
#include "webhook/slack.h"
#include "webhook/unreported.h"

#include <stdio.h>

enum { LONGEST_URL = 2000, MOST_SECONDS = 10, STATUS_BAD_REQUEST = 400, STATUS_TOO_LARGE = 413 };

BtWebhook *bt_webhook_new(const char *url, const char *style, GError **error)
{
    g_autofree char *bare = g_strstrip(g_strdup(bt_or(url, "")));
    bool is_plain = strlen(bare) <= LONGEST_URL &&
                    g_regex_match_simple("^https?://[!-~]+\\z", bare, G_REGEX_RAW, 0);
    g_autofree char *parsed = is_plain ? bt_url_for_messages(bare) : NULL;

    if (!parsed) {
        bt_fail(error, BT_ERROR_USAGE,
                "a webhook's address must be one http(s):// URL of at most %d ASCII characters",
                LONGEST_URL);
        return NULL;
    }
    if (style && !g_strv_contains(BT_WEBHOOK_STYLES, style)) {
        bt_fail(error, BT_ERROR_USAGE, "a webhook's style is json or slack");
        return NULL;
    }
    BtWebhook *webhook = g_new(BtWebhook, 1);
    *webhook = (BtWebhook){g_steal_pointer(&bare), bt_equal(style, "slack")};
    return webhook;
}

bool bt_webhook_is_in_environment(void)
{
    return bt_nonempty(g_getenv(BT_WEBHOOK_URL)) || bt_nonempty(g_getenv(BT_WEBHOOK_URL "_FILE"));
}

BtWebhook *bt_webhook_from_environment(const char *path, const char *style, GError **error)
{
    const char *url = path ? NULL : bt_nonempty(g_getenv(BT_WEBHOOK_URL));
    char text[2 * LONGEST_URL] = "";

    path = bt_or(path, bt_nonempty(g_getenv(BT_WEBHOOK_URL "_FILE")));
    style = bt_or(style, bt_nonempty(g_getenv("BUILDTREND_WEBHOOK_STYLE")));
    if (url)
        return bt_webhook_new(url, style, error);
    if (!path) {
        bt_fail(error, BT_ERROR_USAGE,
                "give the webhook's address in $" BT_WEBHOOK_URL ", or in a file with --url-file");
        return NULL;
    }
    FILE *file = fopen(path, "re");
    if (!file) { /* what was given as its name may be the address itself */
        bt_fail_errno(error, "cannot read the file with the webhook's address");
        return NULL;
    }
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return bt_webhook_new(text, style, error);
}

/* Fails with BT_ERROR_INPUT if the receiver rejects this particular message. */
static bool post(const BtWebhook *webhook, const char *project, const char *id, json_t *findings,
                 GError **error)
{
    g_autoptr(json_t) message = webhook->for_slack
                                    ? bt_slack_message(project, findings)
                                    : json_pack("{ss ss ss? sO}", "event",
                                                json_array_size(findings) ? "regressions" : "test",
                                                "id", id, "project", project, "findings", findings);
    g_autofree char *text = bt_json_dump(message);
    g_autofree char *header = g_strconcat("Buildtrend-Delivery: ", id, NULL);
    g_autoptr(BtSpool) body = bt_spool_new();
    BtClientRequest request = {.method = "POST",
                               .url = webhook->url,
                               .body = body,
                               .max_seconds = MOST_SECONDS,
                               .status_only = true};
    BtTransport *transport =
        bt_spool_write(body, text, strlen(text), error) ? bt_transport_new(NULL, error) : NULL;

    if (!transport)
        return false;
    g_autoptr(BtReply) reply = bt_transfer(
        transport, &request,
        BT_CHOICES("Content-Type: application/json", "Expect:", "Connection: close", header),
        &(BtFault){BT_FAULT_PERMANENT}, error);
    bt_transport_free(transport);
    if (!reply || reply->status / 100 == 2)
        return reply != NULL;
    return bt_fail(error,
                   reply->status == STATUS_BAD_REQUEST || reply->status == STATUS_TOO_LARGE
                       ? BT_ERROR_INPUT
                       : BT_ERROR_UNAVAILABLE,
                   "the receiver answered with status %d%s", reply->status,
                   reply->status / 100 == 3 ? "; redirects are not followed"
                   : reply->status == STATUS_BAD_REQUEST && !webhook->for_slack
                       ? "; Slack and Mattermost need the style 'slack'"
                       : "");
}

bool bt_webhook_send_test(const BtWebhook *webhook, const char *project, GError **error)
{
    g_autoptr(json_t) none = json_array();
    g_autofree char *id = g_uuid_string_random();
    bool ok = post(webhook, project, id, none, error);

    g_prefix_error(ok ? NULL : error, "the test message was not delivered: ");
    return ok;
}

bool bt_webhook_attempt(const BtWebhook *webhook, const char *project, BtMessage *message)
{
    g_autoptr(json_t) findings = bt_json_parse_own(message->findings);
    g_autoptr(GError) error = NULL;
    bool sent = post(webhook, project, message->id, findings, &error);

    message->attempts++;
    message->tried_ms = bt_now_ms();
    g_free(message->error);
    message->error = sent ? NULL : g_strdup(error->message);
    if (sent) {
        message->state = BT_MESSAGE_SENT;
        bt_note("webhook of '%s': sent the message %s", project, message->id);
        return true;
    }
    if (message->tried_ms - message->created_ms > BT_MESSAGE_DAYS * BT_DAY_MS)
        message->state = BT_MESSAGE_EXPIRED;
    bt_warn("webhook of '%s': %s; the message %s is %s", project, error->message, message->id,
            message->state == BT_MESSAGE_EXPIRED ? "given up" : "tried again later");
    return error->code == BT_ERROR_INPUT;
}

BtMessage *bt_message_new(const json_t *findings, BtMessageState state)
{
    BtMessage *message = g_new(BtMessage, 1);

    *message = (BtMessage){bt_message_id(findings),
                           bt_json_dump(findings),
                           state,
                           bt_now_ms(),
                           0,
                           BT_UNKNOWN,
                           BT_UNKNOWN};
    return message;
}

json_t *bt_messages_findings(const GPtrArray *messages)
{
    json_t *all = json_array();

    BT_EACH_POINTER (const BtMessage, it, messages) {
        g_autoptr(json_t) findings = bt_json_parse_own(it->findings);
        json_array_extend(all, findings);
    }
    return all;
}

const BtColumn bt_message_columns[] = {
    {"id", BT_COLUMN_TEXT, BT_BRIEF},
    {"created", BT_COLUMN_TIME, BT_BRIEF},
    {"findings", BT_COLUMN_NUMBER, BT_BRIEF},
    {"state", BT_COLUMN_TEXT, BT_BRIEF},
    {"attempts", BT_COLUMN_NUMBER, BT_BRIEF},
    {"last_attempt", BT_COLUMN_TIME},
    {"next_attempt", BT_COLUMN_TIME},
    {"error", BT_COLUMN_TEXT, BT_BRIEF},
    {NULL},
};

void bt_message_add_row(BtTable *table, const void *message)
{
    const BtMessage *it = message;
    g_autoptr(json_t) findings = bt_json_parse_own(it->findings);

    bt_table_add(table, BT_VALUES(bt_text(it->id), bt_int(it->created_ms),
                                  bt_int((int64_t)json_array_size(findings)),
                                  bt_text(bt_message_state_names[it->state]), bt_int(it->attempts),
                                  bt_int(it->tried_ms),
                                  bt_int(it->state == BT_MESSAGE_PENDING ? it->due_ms : BT_UNKNOWN),
                                  bt_text(it->error)));
}
