#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/endpoint.h"
#include "core/error.h"
#include "pipeline/confinement.h"
#include "pipeline/document.h"
#include "pipeline/parameters.h"
#include "sql/dialect.h"

namespace penstock {

inline constexpr size_t kMaxProblems = 200;

// A draft cannot run: its outputs may name a system and no connection, which is enough for their CREATE TABLE.
enum class Purpose : uint8_t { run, draft };

// What the options of a document share while it is read. They are read in the order of their declarations, so an
// option sees what those before it have left here.
struct Scope {
  Parameters parameters;
  std::filesystem::path folder;  // where relative paths start
  std::string_view source;       // the document's text, if it has one
  std::vector<Problem> problems;
  std::map<std::string, std::optional<Endpoint>> connections;  // nothing for one that has a problem
  const Dialect* dialect = nullptr;                            // of the current step's connection
  Purpose purpose = Purpose::run;
  const Confinement* confinement = nullptr;  // on a server
  bool is_stream = false;
  std::string key;                             // of the option being read
  bool in_secret = false;                      // what is written here may be part of a password, and is never quoted
  size_t expanded_bytes = 0, table_names = 0;  // what parameters and ranges have stood for so far
  bool gave_up = false;

  void report(size_t at, const Error& error);
  // So many problems are known that the search for more may end.
  [[nodiscard]] bool is_full() const { return gave_up || problems.size() >= kMaxProblems; }
  // For a limit on the document as a whole, which every later value would pass again.
  [[noreturn]] void give_up(size_t at, const Error& error);
  // Runs `work`, and reports an Error that it throws as a problem with `node`. True if no problem came up.
  bool attempt(const Node& node, const std::function<void()>& work);

  // Reports each undefined parameter of a scalar, where it is written, and goes on with a stand-in.
  Resolver resolver(const Node& node);
  // Of the current step's SQL: its connection's, or else DuckDB's.
  [[nodiscard]] Syntax syntax() const;
};

}  // namespace penstock
