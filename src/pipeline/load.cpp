#include "pipeline/load.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "core/strings.h"
#include "pipeline/connections.h"
#include "pipeline/date_format.h"
#include "pipeline/format.h"
#include "pipeline/mistakes.h"
#include "pipeline/units.h"

namespace penstock {
namespace {

Scope make_scope(const std::filesystem::path& folder, const Arguments& arguments,
                 const Confinement* confinement = nullptr) {
  Scope scope = {.parameters = confinement == nullptr ? Parameters(local_now()) : Parameters(*confinement),
                 .folder = std::filesystem::absolute(folder),
                 .confinement = confinement};
  for (const auto& [name, value] : arguments) scope.parameters.define(name, value);
  return scope;
}

// A scheduler may pass the same parameters to every job, so only one that looks misspelt is an error.
void check_arguments(const Arguments& arguments, const Scope& scope, Loaded& loaded) {
  Names not_given;
  for (const std::string& name : scope.parameters.names()) {
    if (!std::ranges::contains(arguments, name, &Arguments::value_type::first)) not_given.push_back(name);
  }
  const Node* declared = loaded.document.find("params");
  for (const auto& [name, value] : arguments) {
    if (name == "bizdate" || scope.parameters.was_used(name) ||
        (declared != nullptr && declared->find(name) != nullptr))
      continue;
    if (nearest(name, not_given)) throw unknown("parameter", name, not_given);
    loaded.notices.push_back("the pipeline does not use the parameter " + shown(name));
  }
}

void read(Loaded& loaded, const std::filesystem::path& folder, const Arguments& arguments, Purpose purpose,
          const Confinement* confinement = nullptr) {
  Scope scope = make_scope(folder, arguments, confinement);
  scope.source = loaded.source;
  scope.purpose = purpose;
  const bool unreadable = loaded.document.kind == Node::Kind::null && !loaded.problems.empty();
  scope.problems = std::move(loaded.problems);
  if (!unreadable)
    scope.attempt(loaded.document, [&] { loaded.pipeline = pipeline_format().read(loaded.document, scope); });
  loaded.scheduled = scope.parameters.scheduled();
  loaded.problems = std::move(scope.problems);
  std::ranges::stable_sort(loaded.problems, {}, &Problem::at);
  if (loaded.problems.size() > kMaxProblems) loaded.problems.resize(kMaxProblems);
  if (loaded.problems.empty()) check_arguments(arguments, scope, loaded);
}

void check_size(std::string_view bytes) {
  if (bytes.size() > kMaxDocumentBytes)
    throw mistake("a pipeline file may hold at most " + kBytes.show(kMaxDocumentBytes));
}

Loaded parse(std::string_view bytes) {
  check_size(bytes);
  Loaded loaded = {.source = normalize_text(bytes)};
  loaded.document = parse_document(loaded.source, loaded.problems);
  return loaded;
}

}  // namespace

Loaded load_document(Node document, const std::filesystem::path& folder, const Arguments& arguments, Purpose purpose) {
  Loaded loaded = {.document = std::move(document)};
  read(loaded, folder, arguments, purpose);
  return loaded;
}

Loaded load_text(std::string_view bytes, const std::filesystem::path& folder, const Arguments& arguments,
                 Purpose purpose) {
  Loaded loaded = parse(bytes);
  read(loaded, folder, arguments, purpose);
  return loaded;
}

Loaded load_confined(std::string_view bytes, const std::filesystem::path& folder, const Arguments& arguments,
                     const Confinement& confinement) {
  Loaded loaded = parse(bytes);
  read(loaded, folder, arguments, Purpose::run, &confinement);
  return loaded;
}

std::string read_document(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  std::string bytes;
  for (std::array<char, 16'384> block{}; stream && bytes.size() <= kMaxDocumentBytes;) {
    bytes.append(block.data(), stream.read(block.data(), block.size()).gcount());
  }
  if (!stream && !stream.eof())
    throw mistake("cannot read " + shown(file.string()) + ": " + std::generic_category().message(errno));
  check_size(bytes);
  return bytes;
}

Endpoint load_url(const std::string& url, const std::filesystem::path& folder) {
  Scope scope = make_scope(folder, {});
  Endpoint endpoint = connection().read({.kind = Node::Kind::scalar, .text = url}, scope);
  if (!scope.problems.empty()) throw mistake(scope.problems.front().message, scope.problems.front().hint);
  return endpoint;
}

}  // namespace penstock
