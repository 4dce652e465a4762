#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sql/dialect.h"

namespace penstock {

inline constexpr const char* kDuplicateKeyHint =
    "another row has that key: remove one of the two, or upsert on that key";

using TextRow = std::vector<std::optional<std::string>>;
using TextRows = std::vector<TextRow>;

// A connection, as far as catalog queries and bookkeeping need it. Rows of data do not pass through here.
class SqlSession {
 public:
  virtual ~SqlSession() = default;
  [[nodiscard]] virtual const Syntax& syntax() const = 0;
  // Runs a statement and returns its rows, if any, as text. Binary values are hexadecimal.
  virtual TextRows query(const std::string& sql) = 0;

  // The first value of the first row; empty for NULL or no row.
  std::string value(const std::string& sql) {
    const TextRows rows = query(sql);
    return rows.empty() ? "" : rows[0][0].value_or("");
  }
  // The first value of each row.
  Names values(const std::string& sql) {
    Names result;
    for (const TextRow& row : query(sql)) result.push_back(row[0].value_or(""));
    return result;
  }
};

}  // namespace penstock
