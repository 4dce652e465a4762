#include "connectors/mysql/writers.h"

#include <mysqld_error.h>

#include <fmt/format.h>
#include <algorithm>
#include <map>
#include <set>

#include "connectors/mysql/json_numbers.h"
#include "connectors/mysql/row_encoder.h"
#include "core/strings.h"

namespace penstock::mysql {
namespace {

bool misreads_json(Connection& connection, const Schema& fields) {
  return std::ranges::any_of(fields, [](const Field& field) { return field.limits.json_as_doubles; }) &&
         connection.value(fmt::format("SELECT CAST(CAST('{}' AS JSON) AS CHAR)", kMisreadJson)) != kMisreadJson;
}

// Gathers rows into statements. A warning means that the server changed or dropped a value, so it is an error.
class StatementWriter : public Writer {
 public:
  StatementWriter(Connection& connection, WritePlan plan)
      : connection_(connection),
        syntax_(connection.syntax()),
        plan_(std::move(plan)),
        encoder_(plan_.fields, syntax_, connection.server().zone_offset, misreads_json(connection, plan_.fields)) {}

  void write(const Batch& batch, size_t begin, size_t end) override {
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

  void flush() override {
    if (rows_ > 0) send();
    sent_ = 0;
  }

 protected:
  [[nodiscard]] virtual bool has_room(const Batch& batch, size_t row) const = 0;
  virtual void append(const Batch& batch, size_t row) = 0;
  virtual void run() = 0;  // sends the rows gathered, and checks the answer

  void check_warnings(size_t expected) {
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

  void check_inserted(uint64_t count) {
    check_warnings(invalid_enums_);
    if (!plan_.upsert && count != rows_) {
      throw Error(ErrorKind::failed, fmt::format("the server stored {} of {} rows", count, rows_));
    }
  }

  // The server would drop the connection, which looks like a fault of the network.
  void check_packet(size_t size) const {
    if (size + 1 < connection_.server().max_packet) return;
    throw Error(ErrorKind::data, fmt::format("the row takes {} bytes, more than the server accepts at once", size))
        .row(rows_ - 1)
        .hint("raise max_allowed_packet on the server");
  }

  [[nodiscard]] bool fits_packet(size_t gathered, size_t more) const {
    return gathered + more < std::min(connection_.server().max_packet / 2, size_t{1} << 20);
  }

  [[nodiscard]] std::string insert_into() const {
    return fmt::format("INSERT INTO {} ({}) VALUES ", syntax_.name(plan_.table.name),
                       syntax_.names(names_of(plan_.fields)));
  }

  Connection& connection_;
  const Syntax& syntax_;
  WritePlan plan_;
  RowEncoder encoder_;
  size_t rows_ = 0, invalid_enums_ = 0;

 private:
  void send() {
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

  size_t sent_ = 0;
};

class LoadWriter : public StatementWriter {
 public:
  using StatementWriter::StatementWriter;

 private:
  [[nodiscard]] bool has_room(const Batch& /*batch*/, size_t /*row*/) const override {
    return lines_.size() < (size_t{4} << 20);
  }
  void append(const Batch& batch, size_t row) override { encoder_.append_line(batch, row, lines_); }
  void run() override {
    check_inserted(connection_.load(sql_, lines_.view()));
    lines_.clear();
  }

  std::string sql_ = fmt::format("LOAD DATA LOCAL INFILE 'penstock' INTO TABLE {} {}", syntax_.name(plan_.table.name),
                                 encoder_.load_clauses());
  Buffer lines_;
};

class PreparedWriter : public StatementWriter {
 public:
  using StatementWriter::StatementWriter;

 private:
  static constexpr size_t kParameters = 4096;  // more outgrow the server's cache; fewer cost round trips
  struct Prepared {
    Connection::Statement statement;
    bool typed = false;
  };

  [[nodiscard]] bool has_room(const Batch& batch, size_t row) const override {
    return rows_ < most_rows_ && fits_packet(values_.size(), batch.bytes(row, row + 1));
  }

  void append(const Batch& batch, size_t row) override {
    encoder_.append_parameters(batch, row, rows_ * plan_.fields.size(), values_, nulls_.data());
  }

  void run() override {
    Prepared& prepared = statement_for(rows_);
    request_.clear();
    constexpr uint8_t kNoCursor = 0;
    constexpr uint32_t kOnce = 1;
    request_.end_at(
        store(store(store(request_.room(9), static_cast<uint32_t>(prepared.statement->stmt_id)), kNoCursor), kOnce));
    request_.append(std::string_view(nulls_).substr(0, (rows_ * plan_.fields.size() + 7) / 8));
    request_.push(prepared.typed ? 0 : 1);
    for (size_t row = 0; row < rows_ && !prepared.typed; ++row) request_.append(encoder_.parameter_types());
    request_.append(values_.view());
    check_packet(request_.size());
    try {
      check_inserted(connection_.execute_prepared(request_.view()));
    } catch (const Error& error) {
      if (error.parts().code != std::to_string(ER_SUBQUERY_NO_1_ROW)) throw;
      throw Error(ErrorKind::data,
                  "a row would overwrite one with a different key, as they share another unique key or differ only in "
                  "case, accents or trailing spaces")
          .hint("remove one of the two rows, or give the key a binary collation");
    }
    prepared.typed = true;
    values_.clear();
    std::ranges::fill(nulls_, '\0');
  }

  // A bare parameter is converted to the column's character set early, by an error that names no row or column.
  static const char* placeholder(const Field& field) {
    return field.native.charset.empty() || field.native.charset == "utf8mb4" ? "?" : "CONVERT(? USING utf8mb4)";
  }

  Prepared& statement_for(size_t rows) {
    if (const auto known = statements_.find(rows); known != statements_.end()) return known->second;
    if (statements_.size() >= 8)
      std::erase_if(statements_, [this](const auto& entry) { return entry.first != most_rows_; });
    const std::string row = "(" + join_each(plan_.fields, ",", placeholder) + ")";
    const std::string sql = insert_into() + join(Names(rows, row), ",") + (plan_.upsert ? update_clause() : "");
    return statements_.emplace(rows, Prepared{connection_.prepare(sql)}).first->second;
  }

  [[nodiscard]] std::string update_clause() const {
    Names assignments;
    const auto pair = [this](const char* operation, const std::string& name) {
      return fmt::format("{0} {1} VALUES({0})", syntax_.name(name), operation);
    };
    // The clause fires on any unique key, and would overwrite a row of another key. A subquery of two rows fails.
    if (plan_.table.key_count() > 1 || !plan_.exact_keys.empty()) {
      const auto same = [&](const std::string& name) {
        if (!std::ranges::contains(plan_.exact_keys, name)) return pair("<=>", name);
        return fmt::format("CAST({0} AS BINARY) <=> CAST(VALUES({0}) AS BINARY)", syntax_.name(name));
      };
      assignments.push_back(fmt::format("{0} = IF({1}, {0}, (SELECT {0} UNION ALL SELECT {0}))",
                                        syntax_.name(plan_.key.front()), join_each(plan_.key, " AND ", same)));
    }
    for (const Field& field : plan_.fields) assignments.push_back(pair("=", field.name));
    return " ON DUPLICATE KEY UPDATE " + join(assignments);
  }

  size_t most_rows_ = std::clamp<size_t>(kParameters / plan_.fields.size(), 1, 1000);
  std::string nulls_ = std::string(most_rows_ * plan_.fields.size() / 8 + 1, '\0');
  Buffer values_, request_;
  std::map<size_t, Prepared> statements_;
};

// A row that only the collation would match is passed over if the plan asks for that column exactly.
std::string key_equals(const Syntax& syntax, const WritePlan& plan, const std::string& column,
                       std::string_view literal) {
  std::string equal = fmt::format("{} = {}", syntax.name(column), literal);
  if (!std::ranges::contains(plan.exact_keys, column)) return equal;
  return fmt::format("{} AND CAST(CONVERT({} USING utf8mb4) AS BINARY) = CAST({} AS BINARY)", equal,
                     syntax.name(column), literal);
}

class Remover : public StatementWriter {
 public:
  using StatementWriter::StatementWriter;

 private:
  // With many more, the server gives up on ranges of the key and scans the table.
  [[nodiscard]] bool has_room(const Batch& batch, size_t row) const override {
    return rows_ < (is_list_ ? 2000 : 250) && fits_packet(keys_.size(), 4 * batch.bytes(row, row + 1));
  }

  void append(const Batch& batch, size_t row) override {
    if (rows_ > 0) keys_.append(is_list_ ? "," : " OR ");
    if (is_list_) return encoder_.append_literal(batch, 0, row, keys_);
    for (size_t column = 0; column < plan_.fields.size(); ++column) {
      literal_.clear();
      encoder_.append_literal(batch, column, row, literal_);
      if (column > 0) keys_.append(" AND ");
      keys_.append(key_equals(syntax_, plan_, plan_.fields[column].name, literal_.view()));
    }
  }

  void run() override {
    connection_.execute(fmt::format("DELETE FROM {} WHERE {}({})", syntax_.name(plan_.table.name),
                                    is_list_ ? syntax_.names(plan_.key) + " IN " : "", keys_.view()));
    keys_.clear();
  }

  bool is_list_ = plan_.fields.size() == 1 && plan_.exact_keys.empty();
  Buffer keys_, literal_;
};

// For a proxy that knows only SELECT, INSERT and UPDATE with literals.
class PlainWriter : public StatementWriter {
 public:
  using StatementWriter::StatementWriter;

 private:
  struct Row {
    std::string values, assignments, key;
  };

  [[nodiscard]] bool has_room(const Batch& batch, size_t row) const override {
    return rows_ < (plan_.upsert ? 200 : 2000) && fits_packet(bytes_, 2 * batch.bytes(row, row + 1));
  }

  void append(const Batch& batch, size_t index) override {
    Row& row = gathered_.emplace_back();
    for (size_t column = 0; column < plan_.fields.size(); ++column) {
      literal_.clear();
      encoder_.append_literal(batch, column, index, literal_);
      row.values.append(column == 0 ? "(" : ",").append(literal_.view());
      if (!plan_.upsert) continue;
      const std::string& name = plan_.fields[column].name;
      const bool is_key = std::ranges::contains(plan_.key, name);
      std::string& list = is_key ? row.key : row.assignments;
      if (!list.empty()) list += is_key ? " AND " : ", ";
      list += key_equals(syntax_, plan_, name, literal_.view());
    }
    row.values += ')';
    bytes_ += row.values.size();
  }

  void run() override {
    if (plan_.upsert && !all_keys_are_new()) {
      for (const Row& row : gathered_) update_or_insert(row);
    } else {
      check_inserted(execute(insert_into() + join_each(gathered_, ",", [](const Row& row) { return row.values; })));
    }
    gathered_.clear();
    bytes_ = 0;
  }

  uint64_t execute(const std::string& sql) {
    check_packet(sql.size());
    return connection_.execute(sql);
  }

  bool any_row(const std::string& condition) {
    return !connection_
                .query(fmt::format("SELECT 1 FROM {} WHERE {} LIMIT 1", syntax_.name(plan_.table.name), condition))
                .empty();
  }

  bool all_keys_are_new() {
    std::set<std::string> keys;
    for (const Row& row : gathered_) keys.insert(lower(row.key));
    return keys.size() == gathered_.size() &&
           !any_row(join_each(gathered_, " OR ", [](const Row& row) { return row.key; }));
  }

  void update_or_insert(const Row& row) {
    const bool found = row.assignments.empty()
                           ? any_row(row.key)
                           : execute(fmt::format("UPDATE {} SET {} WHERE {}", syntax_.name(plan_.table.name),
                                                 row.assignments, row.key)) > 0;
    if (!found) execute(insert_into() + row.values);
    try {
      check_warnings(invalid_enums_);
    } catch (Error& error) {
      throw error.row(static_cast<size_t>(&row - gathered_.data()));
    }
  }

  std::vector<Row> gathered_;
  size_t bytes_ = 0;
  Buffer literal_;
};

}  // namespace

std::unique_ptr<Writer> make_writer(Connection& connection, const WritePlan& plan) {
  if (connection.server().plain_sql) return std::make_unique<PlainWriter>(connection, plan);
  if (connection.server().local_infile && !plan.upsert && !plan.table.is_view)
    return std::make_unique<LoadWriter>(connection, plan);
  return std::make_unique<PreparedWriter>(connection, plan);
}

std::unique_ptr<Writer> make_remover(Connection& connection, const WritePlan& plan) {
  return std::make_unique<Remover>(connection, plan);
}

}  // namespace penstock::mysql
