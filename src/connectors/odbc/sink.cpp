#include <fmt/format.h>
#include <algorithm>
#include <set>

#include "connectors/odbc/catalog.h"
#include "connectors/odbc/connector.h"
#include "connectors/odbc/types.h"
#include "connectors/odbc/writer.h"
#include "core/strings.h"
#include "sql/sql_sink.h"
#include "sql/table_rules.h"

namespace penstock::odbc {
namespace {

class OdbcSink : public WithCatalog<SqlSink> {
 public:
  using WithCatalog::WithCatalog;

  // Without a lock, two runs could fill the same work table.
  [[nodiscard]] Traits traits() const override {
    return {.batch = {.rows = 100'000, .bytes = size_t{16} << 20}, .staged_create = !sessions_.lock.empty()};
  }

  std::vector<Table> describe(std::span<const TableName> names) override {
    std::vector<Table> tables = WithCatalog::describe(names);
    for (const Table& table : tables) described_.insert(table.name);
    return tables;
  }

  // ODBC's own list of privileges leaves out those that come through roles, so statements are tried instead.
  void check_privileges(const WritePlan& plan, WriteMode mode, bool exists) override {
    if (!exists && !may_keep_work_tables(plan.table.name.space))
      throw Error(ErrorKind::denied, "the account lacks the privilege CREATE TABLE in " + plan.table.name.space);
    if (!exists) return;
    const std::string table = syntax_.name(plan.table.name);
    Names written, updated;
    for (const Field& field : plan.fields) {
      if (is_identity(field)) continue;  // naming it may be refused before any privilege is looked at
      const std::string& name = written.emplace_back(syntax_.name(field.name));
      if (!std::ranges::contains(plan.key, field.name)) updated.push_back(fmt::format("{0} = {0}", name));
    }
    if (!written.empty()) {
      try_on_no_rows("INSERT", table,
                     fmt::format("INSERT INTO {} ({}) SELECT {}{}", table, join(written),
                                 join(Names(written.size(), "NULL")), product_.inquiries.from_nothing));
    }
    if (mode == WriteMode::upsert && !updated.empty())
      try_on_no_rows("UPDATE or SELECT", table, fmt::format("UPDATE {} SET {}", table, join(updated)));
    if (mode == WriteMode::replace) try_on_no_rows("DELETE", table, "DELETE FROM " + table);
  }

  void publish(const Table& model, const TableName& staged_as) override {
    const std::string table = syntax_.name(staged_as), new_table = syntax_.name(model.name);
    begin();
    execute(fill(product_.rename, {{"table", table},
                                   {"name", syntax_.name(model.name.name)},
                                   {"new_table", new_table},
                                   {"table_text", syntax_.text(table)},
                                   {"name_text", syntax_.text(model.name.name)}}));
    if (table_rules(dialect()).builds_key_later && !model.key.empty())
      execute(fmt::format("ALTER TABLE {} ADD PRIMARY KEY ({})", new_table, syntax_.names(model.key)));
    commit();
  }

  void drop(const TableName& table) override {
    TableName name = table;
    if (find_table(connection_, name)) execute(fill(product_.drop, {{"table", syntax_.name(name)}}));
  }

  void execute(const std::string& statements) override { connection_.run_script(statements); }

  bool lock(const std::string& name) override {
    try {
      return sessions_.lock.empty() || connection_.value(connection_.timed(sessions_.lock, name)) == "1";
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::contention) throw;
      return false;
    }
  }

  void unlock(const std::string& name) override { execute(connection_.timed(sessions_.unlock, name)); }

  void begin() override { connection_.begin(); }
  void commit() override {
    connection_.use_setting({}, {});
    connection_.end(SQL_COMMIT);
  }
  void mark() override { connection_.run_script(sessions_.mark); }
  void unmark() override { connection_.run_script(sessions_.unmark); }
  void undo() override {
    connection_.run_script(sessions_.undo);
    unmark();
  }

  // Not TRUNCATE, which commits by itself in most of these products.
  void clear(const Table& table) override {
    Names children;
    for (const ForeignKey& key : foreign_keys(connection_, table.name, Side::parent)) {
      if (key.acts_on_delete && key.child != key.parent) children.push_back(key.child.name);
    }
    refuse_cascade(children);
    execute(fill(product_.clear, {{"table", syntax_.name(table.name)}}));
  }

  std::unique_ptr<Writer> open_writer(const WritePlan& plan) override {
    return make_writer(connection_, plan, Action::store);
  }
  std::unique_ptr<Writer> open_remover(const WritePlan& plan) override {
    return make_writer(connection_, plan, Action::remove);
  }

  // ODBC answers for one table at a time, so only the tables that the engine has asked about are looked at.
  std::vector<Reference> references(const std::string& /*space*/) override {
    std::vector<Reference> found;
    for (const TableName& table : described_) {
      for (const Side side : {Side::parent, Side::child}) {
        for (const ForeignKey& key : foreign_keys(connection_, table, side)) {
          if (key.child.space == key.parent.space)
            found.push_back({.child = key.child.name, .parent = key.parent.name});
        }
      }
    }
    return found;
  }

  std::optional<bool> contains(const TableName& table, const Schema& fields, const Names& values) override {
    TableName name = table;
    return find_table(connection_, name) ? SqlSink::contains(name, fields, values) : false;
  }

  bool may_keep_work_tables(const std::string& space) override {
    const std::string usual_space = usual_name(table_rules(dialect()), space);
    const TableName trial{usual_space, fmt::format("{}trial_{}", kWorkTablePrefix, digest(context_.token))};
    const std::string create = fmt::format("CREATE TABLE {} (a INT)", syntax_.name(trial));
    if (const std::string_view inquiry = product_.inquiries.may_create; !inquiry.empty())
      return succeeds(fill(inquiry, {{"space", syntax_.text(usual_space)}, {"create_text", syntax_.text(create)}}));
    begin();
    const bool allowed = succeeds(create);
    connection_.end(SQL_ROLLBACK);
    return allowed;
  }

  std::optional<LedgerEntries> read_ledger(const TableName& ledger) override {
    return SqlSink::read_ledger(usual_ledger(ledger));
  }

  // Through parameters, as an entry can be longer than a literal may be.
  void add_to_ledger(const TableName& ledger, const LedgerEntries& entries) override {
    if (entries.empty()) return;
    const auto column = [this](const char* name, int64_t length) {
      return Field{.name = usual_name(table_rules(dialect()), name), .type = Type::text(length)};
    };
    const WritePlan plan{.table = {.name = usual_ledger(ledger)},
                         .fields = {column("entry", 100), column("content", 0)}};
    Batch batch;
    batch.reset(plan.fields, {.rows = entries.size()});
    for (const auto& [entry, content] : entries) {
      batch.columns[0].set_bytes(batch.rows, entry);
      batch.columns[1].set_bytes(batch.rows++, content);
    }
    open_writer(plan)->write(batch, 0, batch.rows);
  }

  void remove_from_ledger(const TableName& ledger, const std::string& prefix) override {
    SqlSink::remove_from_ledger(usual_ledger(ledger), prefix);
  }

 private:
  SqlSession& session() override { return connection_; }
  const Dialect& dialect() override { return connection_.dialect(); }

  void define(const TableDefinition& definition) override {
    for (const std::string& statement : definition.statements) connection_.query(statement);
  }

  TableName usual_ledger(const TableName& ledger) {
    return {usual_name(table_rules(dialect()), ledger.space), ledger.name};
  }

  // Its transaction is rolled back, as a statement's triggers fire even for no rows.
  void try_on_no_rows(std::string_view privilege, const std::string& table, const std::string& statement) {
    begin();
    std::optional<Error> denial;
    try {
      connection_.query(statement + " WHERE 1 = 0");
    } catch (const Error& error) {
      if (!is_refusal(error)) throw;
      if (error.kind() == ErrorKind::denied) denial = error;
    }
    connection_.end(SQL_ROLLBACK);
    if (!denial) return;
    throw Error(ErrorKind::denied,
                fmt::format("the account lacks the privilege {} on {}: {}", privilege, table, denial->parts().message));
  }

  bool succeeds(const std::string& sql) {
    try {
      return connection_.value(sql) != "0";
    } catch (const Error& error) {
      if (!is_refusal(error)) throw;
      return false;
    }
  }

  const Product& product_ = connection_.product();
  const Sessions& sessions_ = product_.sessions;
  const Syntax& syntax_ = connection_.syntax();
  std::set<TableName> described_;
};

}  // namespace

std::unique_ptr<Sink> open_sink(const Endpoint& endpoint, const SessionContext& context) {
  return std::make_unique<OdbcSink>(endpoint, context);
}

}  // namespace penstock::odbc
