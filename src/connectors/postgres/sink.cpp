#include <fmt/format.h>
#include <map>

#include "connectors/postgres/catalog.h"
#include "connectors/postgres/common_sink.h"
#include "connectors/postgres/connector.h"
#include "connectors/postgres/writers.h"
#include "core/strings.h"

namespace penstock::postgres {
namespace {

constexpr std::string_view kUntranslatable = "22P05";

class PostgresSink : public WithCatalog<CommonSink> {
 public:
  PostgresSink(const Endpoint& endpoint, const SessionContext& context)
      : WithCatalog(endpoint, context, Connection::Role::writer) {}

  [[nodiscard]] Traits traits() const override {
    return {.batch = {.rows = 500'000, .bytes = size_t{32} << 20}, .merges = true};
  }

  void publish(const Table& model, const TableName& staged_as) override {
    std::string script =
        fmt::format("ALTER TABLE {} RENAME TO {};", syntax().name(staged_as), syntax().name(model.name.name));
    if (!model.key.empty()) {
      script += fmt::format(
          "SELECT set_config(name, greatest(setting::int, 262144)::text, true) FROM pg_settings WHERE name = "
          "'maintenance_work_mem';"
          "ALTER TABLE {} ADD PRIMARY KEY ({})",
          syntax().name(model.name), syntax().names(model.key));
    }
    connection_.run_script(script);
  }

  void execute(const std::string& statements) override { connection_.run_script(statements); }

  bool lock(const std::string& name) override {
    try {
      connection_.query(fmt::format("SELECT pg_advisory_lock(hashtextextended({}, 0))", syntax().text(name)));
      return true;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::contention) throw;
      return false;
    }
  }

  void unlock(const std::string& name) override {
    connection_.query(fmt::format("SELECT pg_advisory_unlock(hashtextextended({}, 0))", syntax().text(name)));
  }

  std::unique_ptr<Writer> open_remover(const WritePlan& plan) override { return make_remover(connection_, plan); }

  std::unique_ptr<Writer> open_writer(const WritePlan& plan) override { return make_writer(connection_, plan); }

  // A crash would empty it, but also end this session, and so the attempt.
  bool create_like(const Table& table, const TableName& work) override {
    return create_by_select("CREATE UNLOGGED TABLE " + syntax().name(work), table, work, context_.notice);
  }

  void merge(const WritePlan& plan, const TableName& work, WriteMode mode) override {
    if (mode == WriteMode::replace) clear(plan.table);
    merge_rows(connection_, plan, work, awaited_rows_);
  }

  // As MySQL does by itself. Otherwise the application's next insert would take a key that is in use.
  void advance_counters(const WritePlan& plan) override {
    const std::string table = syntax().name(plan.table.name);
    for (const Field& field : plan.fields) {
      if (!field.has_default || field.type.kind != Kind::integer) continue;
      const TextRows sequence = connection_.query(
          fmt::format("SELECT seqrelid, has_sequence_privilege(seqrelid, 'UPDATE') AND "
                      "has_sequence_privilege(seqrelid, 'SELECT, USAGE') AND "
                      "has_column_privilege({0}, {1}, 'SELECT'), seqrelid::regclass FROM pg_sequence WHERE seqrelid = "
                      "pg_get_serial_sequence({0}, {1})::regclass AND seqincrement > 0",
                      syntax().text(table), syntax().text(field.name)));
      if (sequence.empty()) continue;
      if (sequence[0][1] != "t") {
        context_.notice(fmt::format("the account may not advance {} past the values written", *sequence[0][2]));
        continue;
      }
      connection_.query(fmt::format(
          "SELECT setval(seqrelid, top) FROM pg_sequence, (SELECT max({}) AS top FROM {}) m WHERE seqrelid = {} "
          "AND top BETWEEN coalesce(pg_sequence_last_value(seqrelid), seqstart) AND seqmax",
          syntax().name(field.name), table, *sequence[0][0]));
    }
  }

  std::string prepare_receipt() override { return connection_.value("SELECT txid_current()"); }

  std::optional<bool> was_committed(const std::string& receipt) override {
    const std::string status = connection_.value(fmt::format("SELECT txid_status({})", to_integer(receipt)));
    if (status == "in progress") throw Error(ErrorKind::transient, "the last commit has not finished yet");
    return status.empty() ? std::nullopt : std::optional(status == "committed");
  }

 private:
  SqlSession& session() override { return connection_; }

  const Dialect& dialect() override { return *find_dialect(endpoint_.system); }

  ServerFacts server_facts() override {
    return {.has_type = [this](const std::string& name) { return has_type(name); },
            .lengths_are_bytes = connection_.is_sql_ascii()};
  }

  // A type that the source defined for itself may not exist here.
  bool has_type(const std::string& name) {
    const auto [known, is_new] = usable_types_.try_emplace(name);
    if (is_new)
      known->second = connection_.value("SELECT typtype <> 'p' FROM pg_type WHERE oid = to_regtype(" +
                                        syntax().text(name) + ")") == "t";
    return known->second;
  }

  void define(const TableDefinition& definition) override {
    try {
      SqlSink::define(definition);
    } catch (const Error& error) {
      if (error.parts().code != kUntranslatable) throw;
      execute(definition.statements.front());
      context_.notice(
          "a new table or column gets no comments, as the database's encoding lacks some of their characters");
    }
  }

  std::map<std::string, bool> usable_types_;
};

}  // namespace

std::unique_ptr<Sink> open_sink(const Endpoint& endpoint, const SessionContext& context) {
  return std::make_unique<PostgresSink>(endpoint, context);
}

}  // namespace penstock::postgres
