#include "connectors/duckdb/session.h"

#include <fmt/format.h>
#include <algorithm>
#include <stdexcept>

#include "connectors/duckdb/bridge.h"
#include "connectors/duckdb/types.h"
#include "sql/select.h"

namespace penstock::duckdb {
namespace {

constexpr size_t kSliceBytes = size_t{4} << 20;

std::string text_at(c::TypeId type, const Values& values, size_t row) {
  if (type == c::TypeId::varchar) return std::string(values.bytes(row));
  if (type == c::TypeId::bigint) return std::to_string(values.get<int64_t>(row));
  if (type == c::TypeId::integer) return std::to_string(values.get<int32_t>(row));
  if (type == c::TypeId::boolean) return std::to_string(values.get<uint8_t>(row));
  throw std::logic_error(fmt::format("a catalog query has a column of type {}", std::to_underlying(type)));
}

}  // namespace

void Session::fail(const char* message) const {
  watchdog_.throw_if_interrupted();
  throw classify(message == nullptr ? "DuckDB failed without giving a reason" : message);
}

Session::Session(std::shared_ptr<Database> database, const SessionContext& context)
    : database_(std::move(database)),
      watchdog_(context.watchdog),
      budget_(context.memory),
      connection_(database_->connect()) {
  watch_.emplace(watchdog_, [this] { duck_.interrupt(connection_.get()); });
  execute(database_->session_setup_);
}

Session::~Session() = default;

void Session::run(const std::string& sql) {
  if (sql.contains('\0')) throw Error(ErrorKind::failed, "a statement for DuckDB cannot hold a NUL character");
  result_.reset();
  drain();
  c::Owned<c::Statements> statements;
  const size_t count = duck_.extract_statements(connection_.get(), sql.c_str(), std::out_ptr(statements));
  if (const char* message = duck_.extract_statements_error(statements.get())) fail(message);
  for (size_t i = 0; i < count; ++i) {
    drain();
    if (duck_.prepare_extracted(connection_.get(), statements.get(), i, std::out_ptr(prepared_)) != c::kSuccess)
      fail(duck_.prepare_error(prepared_.get()));
    // DuckDB forgets an interruption when the next statement starts.
    watchdog_.throw_if_interrupted();
    result_.reset(new c::Result);
    if (duck_.execute_streaming(prepared_.get(), result_.get()) != c::kSuccess) fail_with_result();
  }
}

void Session::fail_with_result() {
  const c::Owned<c::Result> failed = std::move(result_);
  fail(duck_.result_error(failed.get()));
}

bool Session::next_chunk() {
  chunk_.reset();
  taken_ = chunk_rows_ = 0;
  if (!result_) return false;
  chunk_.reset(duck_.fetch_chunk(*result_));
  if (!chunk_ && duck_.result_error(result_.get()) != nullptr) fail_with_result();
  // An interrupted result may look as if it had ended.
  watchdog_.throw_if_interrupted();
  if (chunk_) chunk_rows_ = duck_.chunk_size(chunk_.get());
  if (!chunk_) result_.reset();
  return chunk_ != nullptr;
}

void Session::drain() {
  while (next_chunk()) {
  }
}

void Session::execute(const std::string& statements) {
  run(statements);
  drain();
}

TextRows Session::query(const std::string& sql) {
  run(sql);
  TextRows rows;
  while (next_chunk()) {
    const size_t first = rows.size(), width = duck_.column_count(result_.get());
    rows.resize(first + chunk_rows_, TextRow(width));
    for (size_t i = 0; i < width; ++i) {
      const c::TypeId type = duck_.column_type(result_.get(), i);
      const Values values(duck_.chunk_vector(chunk_.get(), i));
      for (size_t row = 0; row < chunk_rows_; ++row) {
        if (!values.is_null(row)) rows[first + row][i] = text_at(type, values, row);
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
  for (size_t i = 0; i < fields_.size(); ++i) {
    const c::Owned<c::Type> found(duck_.column_logical_type(result_.get(), i)), wanted = bridge_type(fields_[i].type);
    if (duck_.type_id(found.get()) != duck_.type_id(wanted.get()) ||
        duck_.decimal_width(found.get()) != duck_.decimal_width(wanted.get())) {
      throw Error(ErrorKind::transient, "the column's type changed while it was being read").column(fields_[i].name);
    }
  }
}

bool Session::read(Batch& batch) {
  // Columns past the query's are not filled yet, so Batch::bytes would misread them.
  const auto bytes = [&] {
    size_t total = 0;
    for (size_t i = 0; i < fields_.size(); ++i) total += batch.columns[i].heap_size();
    return total;
  };
  while (!batch.full(bytes())) {
    if (taken_ == chunk_rows_) {
      if (!next_chunk()) return false;
      slice_rows_ = 1 + chunk_rows_ * kSliceBytes / (1 + text_bytes(fields_, chunk_.get()));
    }
    const size_t count = std::min({chunk_rows_ - taken_, batch.capacity() - batch.rows, slice_rows_});
    import_rows(fields_, chunk_.get(), taken_, taken_ + count, batch);
    taken_ += count;
  }
  return true;
}

void Session::make_room(size_t bytes) {
  const std::scoped_lock lock(database_->room_mutex_);
  if (bytes <= database_->room_) return;
  execute(fmt::format("SET max_memory = '{}B'", database_->memory_ + bytes));
  database_->room_ = bytes;
}

std::string bracketed(std::string_view sql) { return parenthesise(bare_query(sql)); }

}  // namespace penstock::duckdb
