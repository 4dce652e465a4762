#include <fmt/format.h>

#include "connectors/gauss/catalog.h"
#include "connectors/gauss/connector.h"
#include "connectors/gauss/writers.h"
#include "connectors/postgres/common_sink.h"
#include "core/strings.h"

namespace penstock::gauss {
namespace {

class GaussSink : public WithCatalog<postgres::CommonSink> {
 public:
  GaussSink(const Endpoint& endpoint, const SessionContext& context)
      : WithCatalog(endpoint, context, Connection::Role::writer) {}

  // A column table stores up to 60,000 rows in one unit, on each node, and two sessions cannot change one unit at once.
  [[nodiscard]] Traits traits() const override {
    return {.batch = {.rows = 600'000, .bytes = size_t{128} << 20}, .shared_upserts = false};
  }

  void check_privileges(const WritePlan& plan, WriteMode mode, bool exists) override {
    CommonSink::check_privileges(plan, mode, exists);
    if (mode != WriteMode::upsert ||
        connection_.value("SELECT has_database_privilege(current_database(), 'TEMP')") == "t")
      return;
    throw Error(ErrorKind::denied, "permission denied: an upsert needs a temporary table")
        .hint(fmt::format("GRANT TEMPORARY ON DATABASE {} TO {};",
                          syntax().name(connection_.value("SELECT current_database()")),
                          syntax().name(endpoint_.user)));
  }

  void publish(const Table& model, const TableName& staged_as) override {
    execute(fmt::format("ALTER TABLE {} RENAME TO {}", syntax().name(staged_as), syntax().name(model.name.name)));
  }

  void execute(const std::string& statements) override { connection_.run_script(statements); }

  bool lock(const std::string& name) override {
    try {
      connection_.query(fmt::format("SELECT pg_advisory_lock({})", lock_number(name)));
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::contention) return false;
      throw;
    }
    return true;
  }

  void unlock(const std::string& name) override {
    connection_.query(fmt::format("SELECT pg_advisory_unlock({})", lock_number(name)));
  }

  void begin() override { execute("START TRANSACTION"); }  // BEGIN may also open a block of code

  std::unique_ptr<Writer> open_writer(const WritePlan& plan) override { return make_writer(connection_, plan); }
  std::unique_ptr<Writer> open_remover(const WritePlan& plan) override { return make_remover(connection_, plan); }

  void advance_counters(const WritePlan& plan) override {
    const std::string table = syntax().name(plan.table.name);
    for (const Field& field : plan.fields) {
      if (!field.has_default || field.type.kind != Kind::integer) continue;
      const std::string sequence = connection_.value(
          fmt::format("SELECT pg_get_serial_sequence({}, {})", syntax().text(table), syntax().text(field.name)));
      if (!sequence.empty()) advance(sequence, table, field.name);
    }
  }

 private:
  SqlSession& session() override { return connection_; }
  const Dialect& dialect() override { return *find_dialect(endpoint_.system); }

  void define(const TableDefinition& definition) override {
    CommonSink::define(definition);
    for (const std::string& notice : definition.notices) context_.notice(notice);
  }

  static uint64_t lock_number(const std::string& name) { return hash_bytes(name) >> 1; }

  void advance(const std::string& sequence, const std::string& table, const std::string& column) {
    const std::string name = syntax().text(sequence);
    if (connection_.value(fmt::format("SELECT has_sequence_privilege({0}, 'UPDATE') AND has_sequence_privilege({0}, "
                                      "'SELECT') AND has_column_privilege({1}, {2}, 'SELECT')",
                                      name, syntax().text(table), syntax().text(column))) != "t") {
      context_.notice(fmt::format("the account may not advance {} past the values written", sequence));
      return;
    }
    const int64_t highest =
        to_integer(connection_.value(fmt::format("SELECT max({}) FROM {}", syntax().name(column), table)));
    if (highest > 0 && highest >= to_integer(connection_.value("SELECT last_value FROM " + sequence)))
      connection_.query(fmt::format("SELECT setval({}, {})", name, highest));
  }
};

}  // namespace

std::unique_ptr<Sink> open_sink(const Endpoint& endpoint, const SessionContext& context) {
  return std::make_unique<GaussSink>(endpoint, context);
}

}  // namespace penstock::gauss
