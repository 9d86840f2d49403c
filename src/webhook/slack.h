/* A message as Slack and Mattermost take it. Users' text makes no mention or link in either. */
#pragma once

#include "formats/json.h"

/* With no `findings`, it is a test. */
json_t *bt_slack_message(const char *project, const json_t *findings);
