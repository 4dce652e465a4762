#include <fmt/format.h>

#include "connectors/duckdb/catalog.h"
#include "connectors/duckdb/connector.h"
#include "connectors/duckdb/writer.h"
#include "core/strings.h"
#include "sql/sql_sink.h"

namespace penstock::duckdb {
namespace {

class DuckSink : public SqlSink {
 public:
  DuckSink(std::filesystem::path file, const SessionContext& context) : file_(std::move(file)), context_(context) {
    std::error_code ignored;
    if (!std::filesystem::is_directory(file_.parent_path(), ignored)) {
      throw Error(ErrorKind::failed, fmt::format("cannot write {}: its folder does not exist", file_.string()));
    }
    if (exists()) connect();
  }

  std::string default_space() override { return kDefaultSchema; }
  Names list_spaces() override { return exists() ? list_schemas(session()) : Names{kDefaultSchema}; }
  std::vector<Entry> list_tables(const std::string& space) override {
    return exists() ? duckdb::list_tables(session(), space) : std::vector<Entry>();
  }
  std::vector<Table> describe(std::span<const TableName> names) override {
    return exists() ? describe_tables(session(), names) : std::vector<Table>();
  }

  [[nodiscard]] Traits traits() const override {
    return {
        .batch = {.rows = 4 * kRowGroup, .bytes = context_.memory / 16}, .many_sessions = false, .savepoints = false};
  }

  void publish(const Table& model, const TableName& staged_as) override {
    const Syntax& syntax = session().syntax();
    Names statements = {
        fmt::format("ALTER TABLE {} RENAME TO {}", syntax.name(staged_as), syntax.name(model.name.name))};
    if (!model.key.empty()) {
      statements.push_back(
          fmt::format("ALTER TABLE {} ADD PRIMARY KEY ({})", syntax.name(model.name), syntax.names(model.key)));
    }
    try {
      atomically(statements);
    } catch (Error& error) {
      if (error.kind() != ErrorKind::data || model.key.empty()) throw;
      // DuckDB does not say which key it found twice.
      const std::string key = join_each(model.key, " || ', ' || ", [&](const std::string& name) {
        return enclose(name + "=", '\'') + " || " + enclose(name, '"');
      });
      const std::string columns = session().syntax().names(model.key);
      throw error
          .key(session().value(fmt::format("SELECT {} FROM {} GROUP BY {} HAVING count(*) > 1 LIMIT 1", key,
                                           session().syntax().name(staged_as), columns)))
          .hint(kDuplicateKeyHint);
    }
  }

  void execute(const std::string& statements) override { session().execute(statements); }

  void begin() override {
    SqlSink::begin();
    in_transaction_ = true;
  }
  void commit() override {
    in_transaction_ = false;
    SqlSink::commit();
  }

  void clear(const Table& table) override { execute("DELETE FROM " + session().syntax().name(table.name)); }
  std::unique_ptr<Writer> open_remover(const WritePlan& plan) override { return duckdb::open_remover(session(), plan); }

  std::unique_ptr<Writer> open_writer(const WritePlan& plan) override { return duckdb::open_writer(session(), plan); }
  bool may_keep_work_tables(const std::string& /*space*/) override { return true; }

 protected:
  Session& session() override {
    if (!session_) connect();
    return *session_;
  }

  const Dialect& dialect() override { return *find_dialect("duckdb"); }
  void define(const TableDefinition& definition) override { atomically(definition.statements); }

 private:
  [[nodiscard]] bool exists() const {
    std::error_code ignored;
    return session_ || std::filesystem::exists(file_, ignored);
  }

  void connect() { session_.emplace(Database::open_file(file_, Database::Access::write, context_), context_); }

  void atomically(const Names& statements) {
    if (in_transaction_) return execute(join(statements, "; "));
    try {
      execute("BEGIN; " + join(statements, "; ") + "; COMMIT");
    } catch (const Error&) {
      session_.reset();  // rolls back
      throw;
    }
  }

  std::filesystem::path file_;
  const SessionContext& context_;
  std::optional<Session> session_;
  bool in_transaction_ = false;
};

}  // namespace

std::unique_ptr<Sink> open_sink(const Endpoint& endpoint, const SessionContext& context) {
  return std::make_unique<DuckSink>(endpoint.database, context);
}

}  // namespace penstock::duckdb
