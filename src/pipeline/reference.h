#pragma once

#include <string>

// The two documents that are generated from the declarations of the options.
namespace penstock {

std::string json_schema();   // docs/pipeline.schema.json
std::string options_page();  // docs/options.md

}  // namespace penstock
