#include "target.h"

#include <algorithm>
#include <fstream>
#include <set>

#include "core/temp_folder.h"
#include "core/value_text.h"
#include "server/refusal.h"

namespace penstock::fuzz {

namespace fs = std::filesystem;

std::string Input::line() {
  std::string first(rest_.substr(0, rest_.find('\n')));
  rest_.remove_prefix(std::min(first.size() + 1, rest_.size()));
  return first;
}

size_t Input::choice(size_t count) { return static_cast<uint8_t>(line()[0] - '0') % count; }

const Targets& all_targets() {
  static const Targets kTargets = [] {
    Targets all;
    for (const auto group : {value_targets, pipeline_targets, job_targets, database_targets, service_targets,
                             change_log_targets, stored_targets, spark_targets})
      all.append_range(group());
    return all;
  }();
  return kTargets;
}

bool accepts(const Target& target, std::string_view bytes) {
  try {
    target.read(Input(bytes));
    return true;
  } catch (const Error&) {
    return false;
  } catch (const server::Refusal&) {
    return false;
  }
}

void require(bool holds, std::string_view property) {
  if (!holds) throw std::logic_error("it does not hold that " + std::string(property));
}

void require_sound(const Schema& fields, const Batch& batch) {
  for (size_t i = 0; i < fields.size(); ++i) {
    const Column& column = batch.columns[i];
    for (size_t row = 0; row < batch.rows; ++row) {
      if (column.is_null(row)) continue;
      require(column.layout() != Layout::bytes || (column.get<size_t>(row) <= column.get<size_t>(row + 1) &&
                                                   column.get<size_t>(row + 1) <= column.heap_size()),
              "a value lies within its column");
      value_string(fields[i].type, column, row);
    }
  }
}

Names seed_files(std::string_view extension) {
  const std::set<fs::path> paths(fs::directory_iterator(fs::canonical("/proc/self/exe").replace_filename("fuzz_seeds")),
                                 {});
  Names contents;
  for (const fs::path& path : paths) {
    std::ifstream file(path);
    if (path.extension() == extension)
      contents.emplace_back(std::istreambuf_iterator(file), std::istreambuf_iterator<char>());
  }
  return contents;
}

fs::path scratch_path(std::string_view name) {
  static const TempFolder kFolder;
  return kFolder.path() / name;
}

fs::path scratch_file(std::string_view name, std::string_view content) {
  fs::path path = scratch_path(name);
  fs::remove(path);  // some file systems flush a file that is overwritten
  std::ofstream(path) << content;
  return path;
}

}  // namespace penstock::fuzz
