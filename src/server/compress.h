/* gzip for replies, where the client takes it and it pays. */
#pragma once

#include "server/http.h"

/* Leaves the response as it is if anything goes wrong. */
void bt_response_compress(const BtRequest *request, BtResponse *response);
