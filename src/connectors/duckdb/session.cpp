#include "connectors/duckdb/session.h"

#include <fmt/format.h>
#include <algorithm>
#include <stdexcept>

#include "connectors/duckdb/types.h"
#include "sql/select.h"

namespace penstock::duckdb {
namespace {

template <typename Handle, AdbcStatusCode (*release)(Handle*, AdbcError*)>
void close_handle(Handle* handle) {
  release(handle, nullptr);
  delete handle;
}

std::string text_at(std::string_view format, const ArrowArray& column, size_t row) {
  if (format == "U") return std::string(bytes_at(column, row, row + 1));
  if (format == "l") return std::to_string(value_at<int64_t>(column, row));
  if (format == "i") return std::to_string(value_at<int32_t>(column, row));
  if (format == "c") return std::to_string(value_at<int8_t>(column, row));
  throw std::logic_error(fmt::format("a catalog query has a column of Arrow format {}", format));
}

}  // namespace

template <typename Function, typename... Arguments>
void Session::call(Function function, Arguments... arguments) {
  Owned<AdbcError> error;
  if (function(arguments..., &error) != ADBC_STATUS_OK) fail(error.message);
}

void Session::fail(const char* message) const {
  watchdog_.throw_if_interrupted();
  throw classify(message == nullptr ? "DuckDB failed without giving a reason" : message);
}

Session::Session(std::shared_ptr<Database> database, const SessionContext& context)
    : database_(std::move(database)),
      watchdog_(context.watchdog),
      connection_(new AdbcConnection{}, close_handle<AdbcConnection, AdbcConnectionRelease>),
      statement_(nullptr, close_handle<AdbcStatement, AdbcStatementRelease>) {
  call(AdbcConnectionNew, connection_.get());
  call(AdbcConnectionInit, connection_.get(), &database_->handle_);
  watch_.emplace(watchdog_, [this] { AdbcConnectionCancel(connection_.get(), nullptr); });
  execute(database_->session_setup_);
}

Session::~Session() = default;

void Session::new_statement() {
  // DuckDB forgets an interruption when the next statement starts.
  watchdog_.throw_if_interrupted();
  chunk_.reset();
  taken_ = 0;
  result_.reset();
  statement_.reset(new AdbcStatement{});
  call(AdbcStatementNew, connection_.get(), statement_.get());
}

void Session::run(const std::string& sql) {
  if (sql.contains('\0')) throw Error(ErrorKind::failed, "a statement for DuckDB cannot hold a NUL character");
  new_statement();
  call(AdbcStatementSetSqlQuery, statement_.get(), sql.c_str());
  call(AdbcStatementExecuteQuery, statement_.get(), &result_, nullptr);
}

bool Session::next_chunk() {
  chunk_.reset();
  taken_ = 0;
  if (result_.release == nullptr) return false;
  if (result_.get_next(&result_, &chunk_) != 0) fail(result_.get_last_error(&result_));
  // An interrupted result may look as if it had ended.
  watchdog_.throw_if_interrupted();
  if (chunk_.release == nullptr) result_.reset();
  return chunk_.release != nullptr;
}

void Session::execute(const std::string& statements) {
  run(statements);
  while (next_chunk()) {
  }
}

TextRows Session::query(const std::string& sql) {
  run(sql);
  Owned<ArrowSchema> schema;
  if (result_.get_schema(&result_, &schema) != 0) fail(result_.get_last_error(&result_));
  TextRows rows;
  while (next_chunk()) {
    for (int64_t row = 0; row < chunk_.length; ++row) {
      TextRow& values = rows.emplace_back(chunk_.n_children);
      for (size_t i = 0; i < values.size(); ++i) {
        const ArrowArray& column = *chunk_.children[i];
        if (!is_null(column, row)) values[i] = text_at(schema.children[i]->format, column, row);
      }
    }
  }
  return rows;
}

Schema Session::describe(const std::string& query) {
  Schema fields;
  for (const TextRow& row : this->query("DESCRIBE SELECT * FROM " + bracketed(query))) {
    fields.push_back(make_field(*row[0], *row[1]));
  }
  return fields;
}

void Session::start(const std::string& sql, Schema fields) {
  fields_ = std::move(fields);
  run(sql);
}

bool Session::read(Batch& batch) {
  // Columns past the query's are not filled yet, so Batch::bytes would misread them.
  const auto bytes = [&] {
    size_t total = 0;
    for (size_t i = 0; i < fields_.size(); ++i) total += batch.columns[i].heap_size();
    return total;
  };
  while (!batch.full(bytes())) {
    if (std::cmp_equal(taken_, chunk_.length) && !next_chunk()) return false;
    const size_t count = std::min(chunk_.length - taken_, batch.capacity() - batch.rows);
    import_rows(fields_, chunk_, taken_, taken_ + count, batch);
    taken_ += count;
  }
  return true;
}

void Session::ingest(const std::string& table, bool create, ArrowExport& rows) {
  new_statement();
  const char* mode = create ? ADBC_INGEST_OPTION_MODE_CREATE : ADBC_INGEST_OPTION_MODE_APPEND;
  call(AdbcStatementSetOption, statement_.get(), ADBC_INGEST_OPTION_TARGET_TABLE, table.c_str());
  call(AdbcStatementSetOption, statement_.get(), ADBC_INGEST_OPTION_TEMPORARY, ADBC_OPTION_VALUE_ENABLED);
  call(AdbcStatementSetOption, statement_.get(), ADBC_INGEST_OPTION_MODE, mode);
  ArrowArrayStream stream = rows.stream();
  call(AdbcStatementBindStream, statement_.get(), &stream);
  call(AdbcStatementExecuteQuery, statement_.get(), nullptr, nullptr);
}

std::string bracketed(std::string_view sql) { return parenthesise(bare_query(sql)); }

}  // namespace penstock::duckdb
