#include <fmt/format.h>
#include <map>

#include "connectors/postgres/catalog.h"
#include "connectors/postgres/connector.h"
#include "connectors/postgres/types.h"
#include "connectors/postgres/writers.h"
#include "core/strings.h"
#include "sql/select.h"
#include "sql/sql_sink.h"

namespace penstock::postgres {
namespace {

constexpr size_t kLongestName = 63;
constexpr std::string_view kUntranslatable = "22P05";

void check_name(const std::string& name) {
  if (name.size() <= kLongestName) return;
  throw Error(ErrorKind::failed, fmt::format("the name '{}' is longer than PostgreSQL's {} bytes", name, kLongestName))
      .hint("choose a shorter name for the target");
}

class PostgresSink : public WithCatalog<SqlSink> {
 public:
  PostgresSink(const Endpoint& endpoint, const SessionContext& context)
      : WithCatalog(endpoint, context, Connection::Role::writer) {}

  [[nodiscard]] Traits traits() const override { return {.batch = {.rows = 500'000, .bytes = size_t{32} << 20}}; }

  void check_privileges(const WritePlan& plan, WriteMode mode, bool exists) override {
    Names missing;
    if (!exists && !may_keep_work_tables(plan.table.name.space))
      missing.push_back("CREATE ON SCHEMA " + syntax().name(plan.table.name.space));
    const auto need = [&](const char* privilege, bool by_column) {
      const std::string table = regclass(syntax(), plan.table.name);
      const std::string columns = join_each(plan.fields, " AND ", [&](const Field& field) {
        return fmt::format("has_column_privilege({}, {}, '{}')", table, syntax().text(field.name), privilege);
      });
      if (connection_.value("SELECT " +
                            (by_column ? columns : fmt::format("has_table_privilege({}, '{}')", table, privilege))) !=
          "t") {
        missing.push_back(fmt::format("{} ON {}", privilege, syntax().name(plan.table.name)));
      }
    };
    if (exists) need("INSERT", true);
    if (exists && mode == WriteMode::upsert) {
      need("UPDATE", true);
      need("SELECT", true);
    }
    if (exists && mode == WriteMode::replace) need("DELETE", false);
    if (missing.empty()) return;
    const std::string account = syntax().name(connection_.value("SELECT current_user"));
    throw Error(ErrorKind::denied, "permission denied: the account lacks the privilege " + join(missing, " and "))
        .hint(join_each(missing, " ", [&](const std::string& privilege) {
          return fmt::format("GRANT {} TO {};", privilege, account);
        }));
  }

  void create(const Table& model, const penstock::CreateOptions& /*options*/,
              const std::optional<TableName>& staged_as) override {
    check_name(model.name.name);
    const std::string table = syntax().name(staged_as.value_or(model.name));
    Names lines, comments;
    for (const Field& field : model.fields) {
      check_name(field.name);
      // The server would name the constraint after the work table.
      const std::string constraint = fmt::format("{}_{}_not_null", model.name.name, field.name);
      const std::string not_null =
          (constraint.size() <= kLongestName ? " CONSTRAINT " + syntax().name(constraint) : "") + " NOT NULL";
      lines.push_back(
          fmt::format("{} {}{}", syntax().name(field.name), type_for(field), field.nullable ? "" : not_null));
      if (!field.comment.empty())
        comments.push_back(fmt::format("COMMENT ON COLUMN {}.{} IS {};", table, syntax().name(field.name),
                                       syntax().text(field.comment)));
    }
    // Building the key once, after the load, is much faster than keeping it up row by row.
    if (!model.key.empty() && !staged_as) lines.push_back(fmt::format("PRIMARY KEY ({})", syntax().names(model.key)));
    if (!model.comment.empty())
      comments.push_back(fmt::format("COMMENT ON TABLE {} IS {};", table, syntax().text(model.comment)));
    const std::string create = fmt::format("CREATE TABLE {} (\n  {}\n);\n", table, join(lines, ",\n  "));
    try {
      connection_.run_script(create + join(comments, "\n"));
    } catch (const Error& error) {
      if (error.parts().code != kUntranslatable) throw;
      connection_.run_script(create);
      context_.notice(model.name.display() +
                      " gets no comments, as the database's encoding lacks some of their characters");
    }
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

  // Not TRUNCATE, which would block readers for the whole load, and show an empty table to older snapshots.
  void clear(const Table& table) override {
    refuse_cascade(connection_.values(
        "SELECT conrelid::regclass FROM pg_constraint WHERE contype = 'f' AND confdeltype IN ('c', 'n', 'd') "
        "AND conrelid <> confrelid AND confrelid = " +
        regclass(syntax(), table.name)));
    connection_.run_script(fmt::format("LOCK TABLE {0} IN EXCLUSIVE MODE; DELETE FROM {0}", rows_of(syntax(), table)));
  }

  std::unique_ptr<Writer> open_remover(const WritePlan& plan) override { return make_remover(connection_, plan); }

  std::unique_ptr<Writer> open_writer(const WritePlan& plan) override { return make_writer(connection_, plan); }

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

  std::vector<Reference> references(const std::string& space) override {
    return read_references(
        "SELECT c.relname, p.relname FROM pg_constraint JOIN pg_class c ON c.oid = conrelid JOIN pg_class p ON p.oid = "
        "confrelid "
        "JOIN pg_namespace n ON n.oid = c.relnamespace AND n.oid = p.relnamespace WHERE contype = 'f' AND nspname = " +
        syntax().text(space));
  }

  bool may_keep_work_tables(const std::string& space) override {
    return connection_.value("SELECT has_schema_privilege(oid, 'CREATE') FROM pg_namespace WHERE nspname = " +
                             syntax().text(space)) == "t";
  }

  std::string prepare_receipt() override { return connection_.value("SELECT txid_current()"); }

  std::optional<bool> was_committed(const std::string& receipt) override {
    const std::string status = connection_.value(fmt::format("SELECT txid_status({})", to_integer(receipt)));
    if (status == "in progress") throw Error(ErrorKind::transient, "the last commit has not finished yet");
    return status.empty() ? std::nullopt : std::optional(status == "committed");
  }

 private:
  SqlSession& session() override { return connection_; }
  [[nodiscard]] const Syntax& syntax() const { return connection_.syntax(); }

  // A type that the source defined for itself may not exist here.
  std::string type_for(const Field& field) {
    if (field.type.kind == Kind::text && field.type.length != 0 && connection_.is_sql_ascii()) return "text";
    // MariaDB keeps the spacing and order of its JSON, as json does and jsonb does not.
    if (field.type.kind == Kind::json && !field.native.charset.empty()) return "json";
    if (field.native.family != kFamily) return lossless_type(field.type);
    const auto [known, is_new] = usable_types_.try_emplace(field.native.name);
    if (is_new)
      known->second = connection_.value("SELECT typtype <> 'p' FROM pg_type WHERE oid = to_regtype(" +
                                        syntax().text(field.native.name) + ")") == "t";
    return known->second ? field.native.name : lossless_type(field.type);
  }

  std::map<std::string, bool> usable_types_;
};

}  // namespace

std::unique_ptr<Sink> open_sink(const Endpoint& endpoint, const SessionContext& context) {
  return std::make_unique<PostgresSink>(endpoint, context);
}

}  // namespace penstock::postgres
