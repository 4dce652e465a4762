#include "connectors/mysql/writers.h"

#include <mysqld_error.h>

#include <fmt/format.h>
#include <algorithm>
#include <map>

#include "connectors/mysql/statement_writer.h"
#include "core/strings.h"

namespace penstock::mysql {
namespace {

std::string update_clause(const Syntax& syntax, const WritePlan& plan) {
  Names assignments;
  const auto pair = [&](const char* operation, const std::string& name) {
    return fmt::format("{0} {1} VALUES({0})", syntax.name(name), operation);
  };
  // The clause fires on any unique key, and would overwrite a row of another key. A subquery of two rows fails.
  if (plan.table.key_count() > 1 || !plan.exact_keys.empty()) {
    const auto same = [&](const std::string& name) {
      if (!std::ranges::contains(plan.exact_keys, name)) return pair("<=>", name);
      return fmt::format("CAST({0} AS BINARY) <=> CAST(VALUES({0}) AS BINARY)", syntax.name(name));
    };
    assignments.push_back(fmt::format("{0} = IF({1}, {0}, (SELECT {0} UNION ALL SELECT {0}))",
                                      syntax.name(plan.key.front()), join_each(plan.key, " AND ", same)));
  }
  for (const Field& field : plan.fields) assignments.push_back(pair("=", field.name));
  return " ON DUPLICATE KEY UPDATE " + join(assignments);
}

void explaining_clashes(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.parts().code != std::to_string(ER_SUBQUERY_NO_1_ROW)) throw;
    throw Error(ErrorKind::data,
                "a row would overwrite one with a different key, as they share another unique key or differ only in "
                "case, accents or trailing spaces")
        .hint("remove one of the two rows, or give the key a binary collation");
  }
}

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
  // More parameters outgrow the server's cache, and fewer cost round trips. It works about a millisecond on these.
  static size_t rows_for(const Server& server, size_t columns) {
    constexpr size_t kParameters = 4096, kRows = 1000, kMostParameters = 65'535;
    const size_t scale = 1 + server.round_trip / std::chrono::milliseconds(1);
    return std::clamp<size_t>(std::min(scale * kParameters, kMostParameters) / columns, 1, scale * kRows);
  }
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
    explaining_clashes([this] { check_inserted(connection_.execute_prepared(request_.view())); });
    prepared.typed = true;
    adjust_to_row_size();
    values_.clear();
    std::ranges::fill(nulls_, '\0');
  }

  // Statements that end by their size would each have another number of rows, and be prepared anew.
  void adjust_to_row_size() {
    if (!fits_packet(values_.size(), values_.size() / 8)) {
      most_rows_ = std::max<size_t>(rows_ * 3 / 4, 1);
    } else if (rows_ == most_rows_ && fits_packet(values_.size(), 3 * values_.size())) {
      most_rows_ = std::min(2 * most_rows_, row_limit_);
    }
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
    const std::string sql =
        insert_into() + join(Names(rows, row), ",") + (plan_.upsert ? update_clause(syntax_, plan_) : "");
    return statements_.emplace(rows, Prepared{connection_.prepare(sql)}).first->second;
  }

  size_t row_limit_ = rows_for(connection_.server(), plan_.fields.size()), most_rows_ = row_limit_;
  std::string nulls_ = std::string(most_rows_ * plan_.fields.size() / 8 + 1, '\0');
  Buffer values_, request_;
  std::map<size_t, Prepared> statements_;
};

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
      keys_.append(key_equals(plan_.fields[column].name, literal_.view()));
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

}  // namespace

std::unique_ptr<Writer> make_writer(Connection& connection, const WritePlan& plan) {
  if (connection.server().local_infile && !plan.upsert && !plan.table.is_view)
    return std::make_unique<LoadWriter>(connection, plan);
  return std::make_unique<PreparedWriter>(connection, plan);
}

void merge_rows(Connection& connection, const WritePlan& plan, const TableName& work) {
  const Syntax& syntax = connection.syntax();
  // Under other names, so that the update clause means only the target's columns.
  Names columns;
  for (const Field& field : plan.fields)
    columns.push_back(fmt::format("{} AS _penstock_{}", syntax.name(field.name), columns.size()));
  const std::string sql = fmt::format("INSERT INTO {} ({}) SELECT * FROM (SELECT {} FROM {}) AS _penstock_rows{}",
                                      syntax.name(plan.table.name), syntax.names(names_of(plan.fields)), join(columns),
                                      syntax.name(work), plan.upsert ? update_clause(syntax, plan) : "");
  explaining_clashes([&] { connection.execute(sql); });
}

std::unique_ptr<Writer> make_remover(Connection& connection, const WritePlan& plan) {
  return std::make_unique<Remover>(connection, plan);
}

}  // namespace penstock::mysql
