/* UTF-16 and UTF-32, with a byte order mark or without. */
#pragma once

#include "base/decoder.h"

/* One that gives UTF-8, or NULL if text that begins with `head` is not wide. */
BtDecoder *bt_wide_decoder(const char *head, size_t size);
