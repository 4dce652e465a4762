#pragma once

#include <string>

#include "server/api/route.h"

// What the routes about pipelines, versions, drafts and runs share.
namespace penstock::server {

std::string draft_text(const Call& call);  // of the request's `text` or `document`
// Without its `connections`, whose passwords must not be stored. Adds a notice if it had some.
std::string without_connections(const std::string& text, Json& notices);

Json pipeline_json(const Call& call);  // call.pipeline as it is now stored, with its text in call.environment
void require_revision(const Call& call);

// Drops what a stream keeps on its sources and here, as it last ran.
Json forget_stream_state(Call& call, const std::string& environment);

}  // namespace penstock::server
