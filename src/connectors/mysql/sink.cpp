#include <mysqld_error.h>

#include <fmt/format.h>
#include <algorithm>

#include "connectors/mysql/catalog.h"
#include "connectors/mysql/connector.h"
#include "connectors/mysql/writers.h"
#include "core/strings.h"
#include "sql/sql_sink.h"
#include "sql/table_rules.h"

namespace penstock::mysql {
namespace {

class MysqlSink : public WithCatalog<SqlSink> {
 public:
  MysqlSink(const Endpoint& endpoint, const SessionContext& context)
      : WithCatalog(endpoint, context, Connection::Role::writer) {}

  [[nodiscard]] Traits traits() const override {
    return {.batch = {.rows = 200'000, .bytes = size_t{16} << 20},
            .staged_create = !plain(),
            .savepoints = !plain(),
            .transactions = product_.transactions,
            .replaces = product_.commits_at_once,
            .merges = !plain()};
  }

  // Preparing a statement checks its privileges.
  void check_privileges(const WritePlan& plan, WriteMode mode, bool exists) override {
    if (plain()) return;
    const std::string table = syntax().name(plan.table.name);
    const std::string assignments =
        join_each(plan.fields, ", ", [this](const Field& field) { return syntax().name(field.name) + " = ?"; });
    if (!exists) {
      connection_.prepare("CREATE TABLE " + table + " (a INT)");
      return;
    }
    connection_.prepare(fmt::format("INSERT INTO {} SET {}", table, assignments));
    if (mode == WriteMode::upsert) connection_.prepare(fmt::format("UPDATE {} SET {}", table, assignments));
    if (mode == WriteMode::replace) connection_.prepare("DELETE FROM " + table);
  }

  void create(const Table& model, const CreateOptions& options, const std::optional<TableName>& staged_as) override {
    require_local(model.name);
    SqlSink::create(model, options, staged_as);
  }

  void add_column(const TableName& table, const Field& field) override {
    require_local(table);
    SqlSink::add_column(table, field);
  }

  void drop(const TableName& table) override {
    require_local(table);
    SqlSink::drop(for_ddl(table));
  }

  void keep_notes_in(const std::filesystem::path& folder) override { notes_ = folder; }

  void begin() override {
    if (product_.transactions) SqlSink::begin();
  }

  void publish(const Table& model, const TableName& staged_as) override {
    connection_.query(fmt::format("RENAME TABLE {} TO {}", syntax().name(staged_as), syntax().name(model.name)));
  }

  void execute(const std::string& statements) override { connection_.run_script(statements); }

  bool lock(const std::string& name) override {
    const auto seconds = std::chrono::ceil<std::chrono::seconds>(context_.watchdog.timeout()).count();
    return plain() || connection_.value(fmt::format("SELECT GET_LOCK({}, {})", syntax().text(name), seconds)) == "1";
  }

  void unlock(const std::string& name) override {
    if (!plain()) connection_.query(fmt::format("DO RELEASE_LOCK({})", syntax().text(name)));
  }

  void clear(const Table& table) override {
    const Names children =
        connection_.values(fmt::format("SELECT TABLE_NAME FROM information_schema.REFERENTIAL_CONSTRAINTS WHERE "
                                       "UNIQUE_CONSTRAINT_SCHEMA = {0} AND REFERENCED_TABLE_NAME = {1} "
                                       "AND DELETE_RULE IN ('CASCADE', 'SET NULL', 'SET DEFAULT') AND NOT "
                                       "(CONSTRAINT_SCHEMA = {0} AND TABLE_NAME = {1})",
                                       syntax().text(table.name.space), syntax().text(table.name.name)));
    refuse_cascade(children);
    connection_.query("DELETE FROM " + syntax().name(table.name));
  }

  std::unique_ptr<Writer> open_remover(const WritePlan& plan) override {
    return make_remover(connection_, as_compared(plan));
  }

  std::unique_ptr<Writer> open_writer(const WritePlan& plan) override {
    const auto instant =
        std::ranges::find(plan.fields, Kind::instant, [](const Field& field) { return field.type.kind; });
    if (instant != plan.fields.end() && !connection_.server().zone_offset &&
        connection_.value("SELECT UNIX_TIMESTAMP('2020-07-01') - UNIX_TIMESTAMP('2020-01-01') = 182 * 86400") != "1") {
      throw Error(
          ErrorKind::failed,
          "the session's time zone has summer time and cannot be changed, so one hour a year would be written wrongly")
          .column(instant->name)
          .hint("give the server a fixed offset as its time zone, or make the column a DATETIME");
    }
    return plain() ? make_plain_writer(connection_, product_, as_compared(plan), notes_)
                   : make_writer(connection_, plan);
  }

  bool create_like(const Table& table, const TableName& work) override {
    return create_by_select("CREATE TABLE " + syntax().name(work) + " ENGINE = InnoDB", table, work, context_.notice);
  }

  void merge(const WritePlan& plan, const TableName& work, WriteMode mode) override {
    if (mode == WriteMode::replace) clear(plan.table);
    merge_rows(connection_, plan, work);
  }

  std::vector<Reference> references(const std::string& space) override {
    if (!product_.transactions) return {};  // nor has it foreign keys
    return read_references(
        fmt::format("SELECT TABLE_NAME, REFERENCED_TABLE_NAME FROM information_schema.REFERENTIAL_CONSTRAINTS "
                    "WHERE CONSTRAINT_SCHEMA = {0} AND UNIQUE_CONSTRAINT_SCHEMA = {0}",
                    syntax().text(space)));
  }

  // The server checks privileges before it looks for a table, so statements on one that is not there tell us.
  bool may_keep_work_tables(const std::string& space) override {
    if (!is_local(space)) return false;
    const std::string absent = syntax().name(for_ddl({space, std::string(kWorkTablePrefix) + "absent"}));
    const auto allowed = [this](const std::string& sql) {
      try {
        connection_.query(sql);
      } catch (const Error& error) {
        if (!is_refusal(error)) throw;
        return error.kind() != ErrorKind::denied;
      }
      return true;
    };
    const std::string other = syntax().name({space, std::string(kWorkTablePrefix) + "absent_too"});
    return allowed("SELECT 1 FROM " + absent) && allowed("DELETE FROM " + absent) &&
           allowed(plain() ? "DROP TABLE " + absent : fmt::format("RENAME TABLE {} TO {}", absent, other));
  }

  // A prepared XA transaction outlives its session, and can be committed again without harm.
  void begin_with_receipt(const std::string& name) override {
    if (plain()) return begin();
    xid_ = syntax().text(name);
    connection_.try_query("XA ROLLBACK " + xid_);  // prepared by a run that died before it could note so
    connection_.query("XA START " + xid_);
    receipt_ = name;
  }

  std::string prepare_receipt() override {
    if (xid_.empty()) return {};
    connection_.query("XA END " + xid_);
    connection_.query("XA PREPARE " + xid_);
    return receipt_;
  }

  void commit() override {
    if (product_.transactions) connection_.query(xid_.empty() ? "COMMIT" : "XA COMMIT " + std::exchange(xid_, {}));
  }

  std::optional<bool> was_committed(const std::string& receipt) override {
    if (!product_.transactions) return true;
    if (receipt.empty()) return std::nullopt;
    try {
      connection_.query("XA COMMIT " + syntax().text(receipt));
    } catch (const Error& error) {
      const auto code = to_integer(error.parts().code);
      if (code != ER_XAER_NOTA && code != ER_XA_RBROLLBACK) throw;  // the second: it changed no row
      // "Unknown" also covers a transaction that its old session still holds; then the name is not free.
      const std::string xid = syntax().text(receipt);
      for (const char* verb : {"XA START ", "XA END ", "XA ROLLBACK "}) connection_.query(verb + xid);
    }
    return true;
  }

 private:
  SqlSession& session() override { return connection_; }
  [[nodiscard]] const Syntax& syntax() const { return connection_.syntax(); }
  [[nodiscard]] bool plain() const { return connection_.server().plain_sql; }

  const Dialect& dialect() override {
    // A URL for MySQL may lead to MariaDB, and the other way round.
    if (product_.rules != find_dialect("mysql")->rules && product_.system != "mariadb") return product_;
    return *find_dialect(connection_.server().mariadb ? "mariadb" : "mysql");
  }

  [[nodiscard]] bool is_local(const std::string& space) const {
    return !product_.ddl_is_local || equals_ignoring_case(space, endpoint_.database);
  }

  void require_local(const TableName& table) const {
    if (is_local(table.space)) return;
    throw Error(ErrorKind::invalid,
                fmt::format("{} changes tables only in the connection's own database", product_.title))
        .hint("end the URL with /" + table.space);
  }

  [[nodiscard]] TableName for_ddl(const TableName& table) const {
    return {product_.ddl_is_local ? "" : table.space, table.name};
  }

  // A product without collations compares all text exactly.
  WritePlan as_compared(WritePlan plan) {
    if (table_rules(dialect()).exact_collations.empty()) plan.exact_keys.clear();
    return plan;
  }

  ServerFacts server_facts() override {
    if (collations_.empty() && !table_rules(dialect()).exact_collations.empty()) read_collations();
    return {.has_collation = [this](const std::string& name) { return std::ranges::contains(collations_, name); }};
  }

  void define(const TableDefinition& definition) override {
    try {
      connection_.query(definition.statements.front());
    } catch (Error& error) {
      // InnoDB refuses hundreds of text columns in case all are full. A row that really is too large still fails.
      if (to_integer(error.parts().code) != ER_TOO_BIG_ROWSIZE) throw;
      if (!connection_.try_query("SET SESSION innodb_strict_mode = 0"))
        throw error.hint("choose fewer `fields`, or create the table with innodb_strict_mode off");
      connection_.query(definition.statements.front());
    }
  }

  void read_collations() {
    collations_ = connection_.values("SELECT COLLATION_NAME FROM information_schema.COLLATIONS");
    // MariaDB lists its newer ones there without their character set.
    if (!std::ranges::contains(collations_, "uca1400_ai_ci")) return;
    collations_ =
        connection_.values("SELECT FULL_COLLATION_NAME FROM information_schema.COLLATION_CHARACTER_SET_APPLICABILITY");
  }

  const Dialect& product_ = *find_dialect(endpoint_.system);
  std::filesystem::path notes_;
  Names collations_;
  std::string xid_, receipt_;
};

}  // namespace

std::unique_ptr<Sink> open_sink(const Endpoint& endpoint, const SessionContext& context) {
  return std::make_unique<MysqlSink>(endpoint, context);
}

}  // namespace penstock::mysql
