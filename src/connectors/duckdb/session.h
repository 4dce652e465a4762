#pragma once

#include <memory>
#include <optional>
#include <string>

#include "connectors/duckdb/arrow_bridge.h"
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

  // Adds the rows to a temporary table, making it first if asked. The driver loses any error that comes up as it
  // finishes, so use a StagingTable, which counts what arrived.
  void ingest(const std::string& table, bool create, ArrowExport& rows);

 private:
  using Statement = std::unique_ptr<AdbcStatement, void (*)(AdbcStatement*)>;

  template <typename Function, typename... Arguments>
  void call(Function function, Arguments... arguments);
  [[noreturn]] void fail(const char* message) const;
  void new_statement();
  void run(const std::string& sql);
  bool next_chunk();

  std::shared_ptr<Database> database_;
  Watchdog& watchdog_;
  Syntax syntax_{.protocol = Protocol::duckdb};
  std::unique_ptr<AdbcConnection, void (*)(AdbcConnection*)> connection_;
  std::optional<Watchdog::Watch> watch_;
  Statement statement_;
  Owned<ArrowArrayStream> result_;
  Owned<ArrowArray> chunk_;
  size_t taken_ = 0;  // rows of the chunk
  Schema fields_;
};

// A user's query or condition, parenthesised and without a closing semicolon.
std::string bracketed(std::string_view sql);

}  // namespace penstock::duckdb
