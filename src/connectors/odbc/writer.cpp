#include "connectors/odbc/writer.h"

#include <fmt/format.h>
#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <unordered_set>

#include "connectors/odbc/parameter.h"
#include "connectors/odbc/types.h"
#include "core/row_bytes.h"

namespace penstock::odbc {
namespace {

constexpr size_t kArrayRows = 4096;
constexpr size_t kArrayBytes = size_t{2} << 20;  // every slot is as wide as the longest value of its column

// Binds each column's slots either to one marker, as an array, or one by one to the markers of many rows.
class ParameterWriter : public Writer {
 public:
  ParameterWriter(Connection& connection, WritePlan plan, Action action)
      : connection_(connection),
        product_(connection.product()),
        plan_(std::move(plan)),
        action_(action),
        uses_arrays_(product_.writing.rows == 1),
        widths_(plan_.fields.size()) {
    for (const Field& field : plan_.fields) parameters_.emplace_back(product_, field);
    const size_t markers = statement_for(product_, connection.syntax(), plan_, action, 1).markers.size();
    if (!uses_arrays_)
      most_rows_ = std::bit_floor(std::clamp<size_t>(product_.writing.markers / markers, 1, product_.writing.rows));
    // One statement cannot change a row twice.
    for (size_t i = 0; i < plan_.key.size() && plan_.upsert && plan_.keys_repeat && !uses_arrays_; ++i)
      repeating_key_.push_back(require_field(plan_.fields, plan_.key[i], "the row"));
    if (action == Action::remove || std::ranges::none_of(plan_.fields, is_identity)) return;
    const std::string table = connection.syntax().name(plan_.table.name);
    identity_on_ = fill(product_.writing.identity_on, {{"", table}});
    identity_off_ = fill(product_.writing.identity_off, {{"", table}});
  }

  void write(const Batch& batch, size_t begin, size_t end) override {
    if (action_ == Action::store) connection_.use_setting(identity_on_, identity_off_);
    for (size_t rows = 0; begin < end; begin += rows, sent_ += rows) {
      rows = measure(batch, begin, std::min(end, begin + most_rows_));
      try {
        send(batch, begin, rows);
      } catch (Error& error) {
        if (error.parts().row || rows == 1) error.row(sent_ + error.parts().row.value_or(0));
        throw;
      }
    }
  }

  void flush() override { sent_ = 0; }

 private:
  struct Prepared {
    Statement statement;
    std::vector<MarkedSql::Marker> markers;
    size_t layout = 0;  // of the slots to which they are bound
  };

  // How many rows go at once. It leaves the width that each column needs for them.
  size_t measure(const Batch& batch, size_t begin, size_t end) {
    size_t rows = count_distinct_keys(batch, begin, end);
    for (;; rows /= 2) {
      if (!uses_arrays_) rows = std::bit_floor(rows);  // so that few statements are prepared
      for (size_t i = 0; i < widths_.size(); ++i) {
        const Column& column = batch.columns[i];
        widths_[i] = 0;
        for (size_t row = begin; row < begin + (column.layout() == Layout::bytes ? rows : 1); ++row)
          widths_[i] = std::max(widths_[i], parameters_[i].width_of(column, row));
      }
      if (rows == 1 || rows * std::reduce(widths_.begin(), widths_.end()) <= kArrayBytes) return rows;
    }
  }

  [[nodiscard]] size_t count_distinct_keys(const Batch& batch, size_t begin, size_t end) const {
    std::unordered_set<std::string> seen;
    Buffer key;
    for (size_t row = begin; row < end && !repeating_key_.empty(); ++row) {
      key.clear();
      pack_row(batch, repeating_key_, row, key);
      if (!seen.emplace(key.view()).second) return row - begin;
    }
    return end - begin;
  }

  Prepared& prepared_for(size_t rows) {
    Prepared& prepared = statements_[rows];
    if (!prepared.statement) {
      MarkedSql marked = statement_for(product_, connection_.syntax(), plan_, action_, rows);
      prepared = {connection_.prepare(marked.sql), std::move(marked.markers)};
    }
    SQLHSTMT statement = prepared.statement.get();
    for (size_t i = 0; i < prepared.markers.size() && prepared.layout != layout_; ++i) {
      const auto [row, column] = prepared.markers[i];
      connection_.checked(parameters_[column].bind(statement, i, row), SQL_HANDLE_STMT, statement);
    }
    prepared.layout = layout_;
    return prepared;
  }

  void send(const Batch& batch, size_t begin, size_t rows) {
    for (size_t i = 0; i < parameters_.size(); ++i) {
      if (parameters_[i].reserve(rows, widths_[i])) ++layout_;
      parameters_[i].set(batch.columns[i], begin, begin + rows);
    }
    SQLHSTMT statement = prepared_for(uses_arrays_ ? 1 : rows).statement.get();
    if (uses_arrays_) return send_array(statement, rows);
    const SQLLEN stored = execute(statement);
    if (action_ == Action::store && !plan_.upsert && stored >= 0 && std::cmp_less(stored, rows)) {
      throw Error(ErrorKind::failed, fmt::format("the server stored {} of {} rows", stored, rows))
          .hint("look for a trigger or an index that drops rows");
    }
  }

  void send_array(SQLHSTMT statement, size_t rows) {
    const auto set = [&](SQLINTEGER attribute, SQLPOINTER value) {
      return connection_.checked(SQLSetStmtAttrW(statement, attribute, value, 0), SQL_HANDLE_STMT, statement);
    };
    outcomes_.assign(rows, SQL_PARAM_SUCCESS);
    set(SQL_ATTR_PARAM_STATUS_PTR, outcomes_.data());
    if (set(SQL_ATTR_PARAMSET_SIZE, as_attribute(rows)) != SQL_SUCCESS)
      throw Error(ErrorKind::failed, "the ODBC driver does not take arrays of parameters");
    const auto is_lost = [](SQLUSMALLINT outcome) { return outcome == SQL_PARAM_ERROR || outcome == SQL_PARAM_UNUSED; };
    try {
      execute(statement);
      if (std::ranges::any_of(outcomes_, is_lost)) throw Error(ErrorKind::data, "the driver did not store every row");
    } catch (Error& error) {
      // A driver that cannot tell which row it was blames them all.
      if (std::ranges::count(outcomes_, SQL_PARAM_ERROR) == 1 && outcomes_.back() != SQL_PARAM_ERROR)
        error.row(std::ranges::find(outcomes_, SQL_PARAM_ERROR) - outcomes_.begin());
      throw;
    }
  }

  // The rows changed, or -1 if the driver does not say. A row that failed may show only as a warning, or only in a
  // later result.
  SQLLEN execute(SQLHSTMT statement) {
    SQLLEN total = -1;
    SQLRETURN outcome = connection_.call(SQLExecute, statement);
    for (; outcome != SQL_NO_DATA; outcome = connection_.call(SQLMoreResults, statement)) {
      if (outcome == SQL_SUCCESS_WITH_INFO) {
        const std::vector<Diagnostic> warnings = diagnostics_of(SQL_HANDLE_STMT, statement);
        if (std::ranges::any_of(warnings, &Diagnostic::is_failure)) connection_.fail(warnings);
      }
      SQLLEN count = -1;
      if (SQL_SUCCEEDED(SQLRowCount(statement, &count)) && count >= 0) total = std::max<SQLLEN>(total, 0) + count;
    }
    return total;
  }

  Connection& connection_;
  const Product& product_;
  WritePlan plan_;
  Action action_;
  bool uses_arrays_;
  size_t most_rows_ = kArrayRows;
  std::string identity_on_, identity_off_;
  std::vector<size_t> repeating_key_, widths_;
  std::vector<Parameter> parameters_;
  std::vector<SQLUSMALLINT> outcomes_;
  std::map<size_t, Prepared> statements_;  // by their number of rows
  size_t layout_ = 1, sent_ = 0;
};

}  // namespace

std::unique_ptr<Writer> make_writer(Connection& connection, const WritePlan& plan, Action action) {
  return std::make_unique<ParameterWriter>(connection, plan, action);
}

}  // namespace penstock::odbc
