/* gzip for replies, where the client accepts it and the reply is large enough. */
#pragma once

#include "server/http_request.h"
#include "server/http_response.h"

/* Leaves the response as it is if anything goes wrong. */
void bt_response_compress(const BtRequest *request, BtResponse *response);
