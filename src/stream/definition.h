#pragma once

#include <filesystem>

#include "pipeline/pipeline.h"

// What makes a stream the same one from run to run.
namespace penstock::stream {

// A stream's state belongs to its name.
std::filesystem::path state_folder(const Pipeline& pipeline, const std::filesystem::path& home);

// Tells it from other streams on the same servers. It is worked out at the first start, and then kept.
std::string new_stream_id(const Pipeline& pipeline);

// A digest of what decides its rows, then "/" and one of what decides only its first copy. Addresses, accounts,
// settings and the inputs' tables may change freely.
std::string definition_of(const Pipeline& pipeline);

}  // namespace penstock::stream
