#include "connectors/files/file_set.h"

#include <glob.h>

#include <fmt/format.h>
#include <algorithm>

#include "connectors/files/parser_errors.h"
#include "core/strings.h"

namespace penstock::files {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLeastRowLimit = size_t{2} << 20, kMostRowLimit = size_t{1} << 30;
constexpr std::string_view kWildcards = "*?[";

fs::path without_compression(const fs::path& path) {
  return compression_named(path) == Compression::none ? path.filename() : path.stem();
}

// The leading folders that exist under their very names are not patterns, whatever characters they hold.
std::string to_pattern(const fs::path& path) {
  fs::path literal = path;
  std::error_code ignored;
  while (literal.has_relative_path() && !fs::exists(literal, ignored)) literal = literal.parent_path();
  std::string pattern;
  for (const char c : literal.string()) {
    if (kWildcards.contains(c) || c == '\\') pattern += '\\';
    pattern += c;
  }
  return pattern + path.string().substr(literal.string().size());
}

std::vector<fs::path> find_files(const std::string& path) {
  if (path.contains("**")) {
    throw Error(ErrorKind::invalid, fmt::format("{}: ** is not supported", path))
        .hint("write one * for each folder level");
  }
  glob_t found{};
  const auto stops = [](const char* /*folder*/, int problem) {
    return problem == ENOENT || problem == ENOTDIR ? 0 : 1;
  };
  const int status = glob(to_pattern(path).c_str(), GLOB_NOSORT, stops, &found);
  std::vector<fs::path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  if (status == GLOB_NOMATCH) throw Error(ErrorKind::failed, fmt::format("no file matches {}", path));
  if (status != 0) throw Error(ErrorKind::failed, fmt::format("cannot list a folder of {}", path));
  std::ranges::sort(paths);
  for (const fs::path& each : paths) {
    std::error_code ignored;
    if (fs::is_regular_file(each, ignored)) continue;
    throw Error(ErrorKind::failed, fmt::format("{} is not a regular file", each.string()))
        .hint("path names a file, or several with a pattern such as folder/*.csv");
  }
  return paths;
}

}  // namespace

Compression compression_named(const fs::path& path) {
  const std::string extension = lower(path.extension().string());
  if (extension == ".gz" || extension == ".gzip") return Compression::gzip;
  return extension == ".zst" || extension == ".zstd" ? Compression::zstd : Compression::none;
}

std::string format_extension(const fs::path& path) { return lower(without_compression(path).extension().string()); }

FileSet::FileSet(FileOptions options, const SessionContext& context)
    : options_(std::move(options)), context_(context), paths_(find_files(options_.path)) {}

// A glob gives what comes before its first wildcard, or else its nearest plain folder, so that the name does not
// depend on which files are there today.
std::string FileSet::table_name() const {
  const fs::path path = options_.path;
  std::string name = without_compression(path).stem();
  if (paths_.front().filename() == path.filename()) return name;
  for (fs::path folder = path.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    name.resize(std::min(name.size(), name.find_first_of(kWildcards)));
    name.resize(name.find_last_not_of("_-. ") + 1);
    if (!name.empty()) break;
    name = folder.filename();
  }
  return name;
}

FileFormat FileSet::format() const { return format_of(options_.format, paths_.front()); }

FileFormat format_of(FileFormat chosen, const fs::path& path) {
  if (chosen != FileFormat::by_extension) return chosen;
  const std::string extension = format_extension(path);
  if (extension == ".parquet") return FileFormat::parquet;
  return extension == ".jsonl" || extension == ".ndjson" || extension == ".json" ? FileFormat::jsonl : FileFormat::csv;
}

// DuckDB holds a few buffers of this size.
size_t FileSet::max_row_bytes() const { return std::clamp(context_.memory / 32, kLeastRowLimit, kMostRowLimit); }

std::shared_ptr<const PlainFile> FileSet::open(size_t index) {
  const std::scoped_lock lock(mutex_);
  if (!last_ || last_index_ != index) {
    last_.reset();
    const std::string encoding = format() == FileFormat::parquet ? "" : options_.encoding;
    last_ = std::make_shared<const PlainFile>(paths_[index], encoding, context_);
    last_index_ = index;
  }
  return last_;
}

FileSet::Open FileSet::open_in_duckdb(size_t index) {
  const std::shared_ptr<const PlainFile> file = open(index);
  const std::scoped_lock lock(mutex_);
  if (!database_) database_ = duckdb::Database::in_memory(duckdb::Database::Reach::reads_files, context_);
  return {.file = file,
          .session = std::make_unique<duckdb::Session>(database_, context_),
          .row_bytes = std::min(max_row_bytes(), file->size() + kLeastRowLimit)};
}

Error FileSet::explain(const Error& error, const fs::path& path) const {
  if (error.kind() == ErrorKind::cancelled) return error;
  const Error plain = in_our_terms(error, max_row_bytes());
  return Error(plain.kind(), fmt::format("{}: {}", path.string(), plain.parts().message))
      .column(plain.parts().column)
      .hint(plain.parts().hint);
}

}  // namespace penstock::files
