#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "pipeline/document.h"
#include "pipeline/pipeline.h"
#include "pipeline/scope.h"

namespace penstock {

// Parameters from the command line. They win over the document's own; "bizdate" sets the scheduled day.
using Arguments = std::vector<std::pair<std::string, std::string>>;

struct Loaded {
  Pipeline pipeline;              // of use only without problems
  std::vector<Problem> problems;  // in the order of the document
  Names notices;
  std::string source;  // the text that offsets refer to
  Node document;
  int64_t scheduled = 0;     // what its date parameters count from
  std::string bad_row_hint;  // how to allow them, where the file has other words for it than a pipeline
};

// Relative paths start at `folder`. These connect to nothing, and throw only for a bad argument or too much text.
Loaded load_document(Node document, const std::filesystem::path& folder, const Arguments& arguments,
                     Purpose purpose = Purpose::run);
Loaded load_text(std::string_view bytes, const std::filesystem::path& folder, const Arguments& arguments,
                 Purpose purpose = Purpose::run);
Loaded load_confined(std::string_view bytes, const std::filesystem::path& folder, const Arguments& arguments,
                     const Confinement& confinement);

std::string read_document(const std::filesystem::path& file);  // throws for one that is too large

// A URL on its own, which may use ${env:NAME}. Throws its first problem.
Endpoint load_url(const std::string& url, const std::filesystem::path& folder);

}  // namespace penstock
