/* The family of a template's instantiation. */
#pragma once

#include <glib.h>

/* Replaces `family` with `name` less its arguments: "std::vector<>::push_back". */
void bt_template_family(GString *family, const char *name);
