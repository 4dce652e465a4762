#pragma once

#include <string>

#include "server/api/route.h"

// What the routes about pipelines, versions, drafts and runs share.
namespace penstock::server {

std::string draft_text(const Call& call);  // of the request's `text` or `document`

Json pipeline_json(const Call& call);  // call.pipeline as it is now stored, with its text in call.environment
void require_revision(const Call& call);

// Drops what a stream keeps on its sources and here, with each text that it has run.
void forget_stream_state(Call& call, const std::string& environment);

}  // namespace penstock::server
