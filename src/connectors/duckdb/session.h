#pragma once

#include <memory>
#include <optional>
#include <string>

#include "connectors/duckdb/database.h"
#include "sql/session.h"

namespace penstock::duckdb {

// One connection to a Database. It runs one statement at a time: starting another ends the result of the last.
class Session : public SqlSession {
 public:
  Session(std::shared_ptr<Database> database, const SessionContext& context);
  ~Session() override;

  [[nodiscard]] const Syntax& syntax() const override { return syntax_; }
  TextRows query(const std::string& sql) override;  // for text, integer and boolean columns
  void execute(const std::string& statements);      // drops any result

  // The columns of a query, which is not run.
  Schema describe(const std::string& query);
  // Starts a query whose columns are `fields`, in the forms that to_bridge gives them.
  void start(const std::string& sql, Schema fields);
  // Adds rows of that query until the batch is full. False once there are no more.
  bool read(Batch& batch);

  [[nodiscard]] size_t budget() const { return budget_; }  // of the whole run
  // Lets the database use this much more than its share, for what no spilling can shrink.
  void make_room(size_t bytes);

 private:
  [[noreturn]] void fail(const char* message) const;
  [[noreturn]] void fail_with_result();
  void run(const std::string& sql);
  bool next_chunk();
  void drain();

  const c::Library& duck_ = c::library();
  std::shared_ptr<Database> database_;
  Watchdog& watchdog_;
  size_t budget_;
  Syntax syntax_{.protocol = Protocol::duckdb};
  c::Owned<c::Connection> connection_;
  std::optional<Watchdog::Watch> watch_;
  c::Owned<c::Prepared> prepared_;
  c::Owned<c::Result> result_;
  c::Owned<c::Chunk> chunk_;
  size_t chunk_rows_ = 0, taken_ = 0;
  size_t slice_rows_ = 0;  // taken at once, so that large values do not overfill a batch
  Schema fields_;
};

// A user's query or condition, parenthesised and without a closing semicolon.
std::string bracketed(std::string_view sql);

}  // namespace penstock::duckdb
