#include "connectors/mysql/statement_writer.h"

#include <mysqld_error.h>

#include <fmt/format.h>
#include <algorithm>

#include "connectors/mysql/json_numbers.h"
#include "core/strings.h"

namespace penstock::mysql {
namespace {

bool misreads_json(Connection& connection, const Schema& fields) {
  return std::ranges::any_of(fields, [](const Field& field) { return field.limits.json_as_doubles; }) &&
         connection.value(fmt::format("SELECT CAST(CAST('{}' AS JSON) AS CHAR)", kMisreadJson)) != kMisreadJson;
}

}  // namespace

StatementWriter::StatementWriter(Connection& connection, WritePlan plan)
    : connection_(connection),
      syntax_(connection.syntax()),
      plan_(std::move(plan)),
      encoder_(plan_.fields, syntax_, connection.server().zone_offset, misreads_json(connection, plan_.fields)) {}

void StatementWriter::write(const Batch& batch, size_t begin, size_t end) {
  for (size_t row = begin; row < end; ++row) {
    if (rows_ > 0 && !has_room(batch, row)) send();
    try {
      append(batch, row);
    } catch (Error& error) {
      throw error.row(sent_ + rows_);
    }
    invalid_enums_ += encoder_.count_invalid_enums(batch, row);
    ++rows_;
  }
}

void StatementWriter::flush() {
  if (rows_ > 0) send();
  sent_ = 0;
}

void StatementWriter::check_warnings(size_t expected) {
  const size_t count = connection_.warning_count();
  if (count <= expected) return;
  const TextRows warnings = connection_.query("SHOW WARNINGS");
  size_t harmless = 0;
  for (const TextRow& warning : warnings) {
    const auto code = static_cast<unsigned>(to_integer(warning[1].value_or("")));
    if (code == ER_WARN_DEPRECATED_SYNTAX || code == ER_BINLOG_UNSAFE_STATEMENT) {
      ++harmless;
    } else if (code != WARN_DATA_TRUNCATED || expected == 0) {
      throw server_error(code, warning[2].value_or("")).reclassify(ErrorKind::data);
    }
  }
  if (count > expected + harmless)
    throw Error(ErrorKind::data, fmt::format("the server gave {} warnings about these rows", count));
}

void StatementWriter::check_inserted(uint64_t count) {
  check_warnings(invalid_enums_);
  if (!plan_.upsert && count != rows_) {
    throw Error(ErrorKind::failed, fmt::format("the server stored {} of {} rows", count, rows_));
  }
}

void StatementWriter::check_packet(size_t size) const {
  if (size + 1 < connection_.server().max_packet) return;
  throw Error(ErrorKind::data, fmt::format("the row takes {} bytes, more than the server accepts at once", size))
      .row(rows_ - 1)
      .hint("raise max_allowed_packet on the server");
}

bool StatementWriter::fits_packet(size_t gathered, size_t more) const {
  return gathered + more < std::min(connection_.server().max_packet / 2, size_t{1} << 20);
}

std::string StatementWriter::insert_into(std::string_view verb) const {
  return fmt::format("{} INTO {} ({}) VALUES ", verb, syntax_.name(plan_.table.name),
                     syntax_.names(names_of(plan_.fields)));
}

void StatementWriter::send() {
  // Only a lax session can store an invalid ENUM. Anything else that it lets through is still a warning.
  const bool lax = invalid_enums_ > 0 && connection_.server().zone_offset;
  if (lax) connection_.query(fmt::format("SET SESSION sql_mode = '{}'", kLaxWriteMode));
  try {
    run();
  } catch (Error& error) {
    if (error.parts().row) error.row(sent_ + *error.parts().row);
    throw;
  }
  if (lax) connection_.query(fmt::format("SET SESSION sql_mode = '{}'", kStrictWriteMode));
  sent_ += std::exchange(rows_, 0);
  invalid_enums_ = 0;
}

std::string StatementWriter::key_equals(const std::string& column, std::string_view literal) const {
  std::string equal = fmt::format("{} = {}", syntax_.name(column), literal);
  if (!std::ranges::contains(plan_.exact_keys, column)) return equal;
  return fmt::format("{} AND CAST(CONVERT({} USING utf8mb4) AS BINARY) = CAST({} AS BINARY)", equal,
                     syntax_.name(column), literal);
}

}  // namespace penstock::mysql
