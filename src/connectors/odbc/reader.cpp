#include "connectors/odbc/reader.h"

#include <simdutf.h>

#include <fmt/format.h>
#include <algorithm>

#include "connectors/odbc/connection.h"
#include "connectors/odbc/types.h"
#include "core/strings.h"
#include "core/value_text.h"
#include "sql/select.h"

namespace penstock::odbc {
namespace {

constexpr size_t kBlockBytes = size_t{1} << 20, kBlockRows = 4096;
constexpr int64_t kLongestBound = 8000;  // a column that may hold more is fetched value by value

// One column of a result, and the slots that the driver fills with a block of its values.
struct ResultColumn {
  explicit ResultColumn(const Field& described) : field(described) {
    const Type& type = field.type;
    if (c_type == SQL_C_CHAR) {
      width = type.kind == Kind::number && type.precision == 0 ? 0 : 128 + type.precision;
    } else if (c_type != SQL_C_WCHAR && c_type != SQL_C_BINARY) {
      width = c_type == SQL_C_BIT ? 1 : (c_type == SQL_C_FLOAT ? sizeof(float) : sizeof(double));
    } else if (type.length != 0 && type.length <= kLongestBound) {
      width = c_type == SQL_C_WCHAR ? 4 * type.length + 2 : type.length;
    }
  }

  [[nodiscard]] bool is_fixed() const {
    return c_type != SQL_C_CHAR && c_type != SQL_C_WCHAR && c_type != SQL_C_BINARY;
  }

  // Sets the row. Returns nullptr, or why it could not.
  const char* decode(std::string_view value, Column& column, size_t row) const {
    switch (c_type) {
      case SQL_C_BIT:
        column.set<int64_t>(row, value[0] != 0 ? 1 : 0);
        return nullptr;
      case SQL_C_FLOAT:
        column.set<double>(row, load<float>(value.data()));
        return nullptr;
      case SQL_C_SBIGINT:
      case SQL_C_DOUBLE:
        column.set(row, load<int64_t>(value.data()));
        return nullptr;
      case SQL_C_WCHAR:
        return decode_text({reinterpret_cast<const char16_t*>(value.data()), value.size() / 2}, column, row);
      default:
        return parse(field.type, value, column, row);
    }
  }

  const char* decode_text(std::u16string_view text, Column& column, size_t row) const {
    if (field.type.padded) text = text.substr(0, text.find_last_not_of(u' ') + 1);
    char* const out = column.heap().room(3 * text.size());
    const simdutf::result converted = simdutf::convert_utf16_to_utf8_with_errors(text.data(), text.size(), out);
    if (converted.error != simdutf::SUCCESS) return "holds half of a character";
    column.heap().end_at(out + converted.count);
    column.end_bytes(row);
    return nullptr;
  }

  [[nodiscard]] Fault fault(size_t row, std::string_view value, const char* problem) const {
    const std::string shown = c_type == SQL_C_CHAR ? printable(value.substr(0, 60)) + " " : "";
    return {row, field.name, fmt::format("the value {}{}", shown, problem)};
  }

  const Field& field;
  SQLSMALLINT c_type = c_type_of(field.type.kind);
  Parser parse = parser_for(field.type.kind);
  size_t width = 0;  // 0 if values may be of any length
  Buffer slots;
  std::vector<SQLLEN> lengths;
};

// Whatever a user's query does is in a transaction that is never committed.
class OdbcReader : public Reader {
 public:
  OdbcReader(const Endpoint& endpoint, const SessionContext& context, Consistency consistency)
      : connection_(endpoint, context),
        holds_snapshot_(consistency == Consistency::snapshot && !connection_.product().sessions.snapshot.empty()) {
    const Sessions& sessions = connection_.product().sessions;
    if (consistency == Consistency::snapshot && sessions.snapshot.empty()) {
      connection_.set_attribute(SQL_ATTR_TXN_ISOLATION, SQL_TXN_SERIALIZABLE);
      connection_.run_script(sessions.row_versions);
    }
    if (holds_snapshot_) begin();
  }

  void start(const Scan& scan, const Split& split) override {
    statement_.reset();
    columns_.clear();
    Names selected;
    for (const Field& field : scan.fields) {
      columns_.emplace_back(field);
      const std::string_view read = rule_of(connection_.product(), field).read;
      selected.push_back(fill(read.empty() ? "{}" : read, {{"", connection_.syntax().name(field.name)}}));
    }
    if (!holds_snapshot_) begin();
    statement_ = connection_.start(select_sql(connection_.syntax(), scan, selected, split));
    is_bound_ = std::ranges::none_of(columns_, [](const ResultColumn& column) { return column.width == 0; });
    if (is_bound_) bind();
    next_ = fetched_ = 0;
  }

  bool read(Batch& batch) override {
    for (size_t bytes = 0; !batch.full(bytes); ++batch.rows, ++next_) {
      if (next_ >= fetched_ && !fetch()) return false;
      for (size_t i = 0; i < columns_.size(); ++i) {
        const std::optional<std::string_view> value = is_bound_ ? bound_value(columns_[i]) : get_value(i);
        const char* problem = value ? columns_[i].decode(*value, batch.columns[i], batch.rows) : nullptr;
        if (!value || problem != nullptr) batch.columns[i].set_null(batch.rows);
        if (problem != nullptr) batch.faults.push_back(columns_[i].fault(batch.rows, *value, problem));
        bytes += value.value_or("").size();
      }
    }
    return true;
  }

 private:
  void begin() {
    connection_.begin();
    connection_.run_script(connection_.product().sessions.snapshot);
  }

  void bind() {
    SQLHSTMT statement = statement_.get();
    const auto check = [&](SQLRETURN outcome) { connection_.checked(outcome, SQL_HANDLE_STMT, statement); };
    size_t row_bytes = 0;
    for (const ResultColumn& column : columns_) row_bytes += column.width;
    const size_t rows = std::clamp<size_t>(kBlockBytes / row_bytes, 1, kBlockRows);
    check(SQLSetStmtAttrW(statement, SQL_ATTR_ROW_ARRAY_SIZE, as_attribute(rows), 0));
    check(SQLSetStmtAttrW(statement, SQL_ATTR_ROWS_FETCHED_PTR, &fetched_, 0));
    SQLUSMALLINT number = 0;
    for (ResultColumn& column : columns_) {
      column.slots.resize(rows * column.width);
      column.lengths.resize(rows);
      check(SQLBindCol(statement, ++number, column.c_type, column.slots.data(), static_cast<SQLLEN>(column.width),
                       column.lengths.data()));
    }
  }

  bool fetch() {
    next_ = 0;
    fetched_ = 1;
    const SQLRETURN outcome = connection_.call(SQLFetch, statement_.get());
    if (outcome == SQL_SUCCESS_WITH_INFO) {
      const std::vector<Diagnostic> warnings = diagnostics_of(SQL_HANDLE_STMT, statement_.get());
      if (std::ranges::any_of(warnings, &Diagnostic::is_failure)) connection_.fail(warnings);
    }
    if (outcome != SQL_NO_DATA) return true;
    statement_.reset();
    if (!holds_snapshot_) connection_.end(SQL_ROLLBACK);  // which frees its locks
    return false;
  }

  [[nodiscard]] std::optional<std::string_view> bound_value(const ResultColumn& column) const {
    const SQLLEN length = column.lengths[next_];
    if (length == SQL_NULL_DATA) return std::nullopt;
    if (!column.is_fixed() && (length < 0 || std::cmp_greater(length, column.width)))
      throw Error(ErrorKind::failed, "a value is longer than the driver says the column is").column(column.field.name);
    return std::string_view(column.slots.data() + next_ * column.width, column.is_fixed() ? column.width : length);
  }

  std::optional<std::string_view> get_value(size_t column) {
    value_.clear();
    if (!connection_.get_value(statement_.get(), column, columns_[column].c_type, value_)) return std::nullopt;
    return value_.view();
  }

  Connection connection_;
  bool holds_snapshot_, is_bound_ = false;
  std::vector<ResultColumn> columns_;
  SQLULEN next_ = 0, fetched_ = 0;
  Buffer value_;
  Statement statement_;
};

}  // namespace

std::unique_ptr<Reader> make_reader(const Endpoint& endpoint, const SessionContext& context, Consistency consistency) {
  return std::make_unique<OdbcReader>(endpoint, context, consistency);
}

}  // namespace penstock::odbc
