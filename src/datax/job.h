#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "pipeline/load.h"

// A DataX job becomes a pipeline document whose offsets point into the job's text. Nothing after that knows of jobs.
namespace penstock::datax {

enum class Use : uint8_t {
  run,     // now, on this machine
  import,  // later: passwords come from the environment, and unset variables are parameters
  upload,  // as `import`, on a server, whose files are none of the job's business
};

struct Translation {
  Node document;                  // of use only without problems
  std::vector<Problem> problems;  // in the order of the job
  Names notices;
  std::string source;  // the text that offsets refer to
};

bool is_job(std::string_view bytes);
Translation translate(std::string_view bytes, const Arguments& variables, Use use);

// As load_text. Relative paths start at the working folder, as they do in DataX.
Loaded load_job(std::string_view bytes, const Arguments& variables, Purpose purpose = Purpose::run);

// The variables in "-Da=1 -Db='2 3'", which DataX leaves to a shell to split.
Arguments parse_definitions(std::string_view text);

}  // namespace penstock::datax
