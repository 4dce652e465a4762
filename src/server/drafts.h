#pragma once

#include <string>
#include <vector>

#include "pipeline/document.h"
#include "server/json.h"

// A pipeline as the editor has it: the file's text, or the same as JSON. It may be unfinished.
namespace penstock::server {

// Each value has the type that its option declares. Null if the text is no YAML map.
Json document_of(const std::string& text);
Json json_of(const Node& document);
std::string yaml_of(const Json& document);

// The document with only that step and those that it reads from.
Json up_to_step(Json document, const std::string& step);
const Json& find_step(const Json& document, const std::string& name);  // or the route of that exit

// `params`, and a value for each parameter that has no default: those get theirs only when the pipeline runs.
Json with_stand_in_values(const std::string& text, Json params);

// Each with its line and column in `text`, and the step and the option that are there.
Json locate_problems(const std::vector<Problem>& problems, const std::string& text, const Node& document);

}  // namespace penstock::server
