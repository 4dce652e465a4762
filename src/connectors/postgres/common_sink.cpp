#include "connectors/postgres/common_sink.h"

#include <fmt/format.h>

#include "connectors/postgres/catalog.h"
#include "core/strings.h"
#include "sql/select.h"

namespace penstock::postgres {

void CommonSink::check_privileges(const WritePlan& plan, WriteMode mode, bool exists) {
  Names missing;
  if (!exists && !may_keep_work_tables(plan.table.name.space))
    missing.push_back("CREATE ON SCHEMA " + syntax().name(plan.table.name.space));
  const auto need = [&](const char* privilege, bool by_column) {
    const std::string table = regclass(syntax(), plan.table.name);
    const std::string columns = join_each(plan.fields, " AND ", [&](const Field& field) {
      return fmt::format("has_column_privilege({}, {}, '{}')", table, syntax().text(field.name), privilege);
    });
    if (session().value("SELECT " +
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
  const std::string account = syntax().name(session().value("SELECT current_user"));
  throw Error(ErrorKind::denied, "permission denied: the account lacks the privilege " + join(missing, " and "))
      .hint(join_each(missing, " ", [&](const std::string& privilege) {
        return fmt::format("GRANT {} TO {};", privilege, account);
      }));
}

// Not TRUNCATE, which would block readers for the whole load, and show an empty table to older snapshots.
void CommonSink::clear(const Table& table) {
  refuse_cascade(session().values(
      "SELECT conrelid::regclass FROM pg_constraint WHERE contype = 'f' AND confdeltype IN ('c', 'n', 'd') "
      "AND conrelid <> confrelid AND confrelid = " +
      regclass(syntax(), table.name)));
  execute(fmt::format("LOCK TABLE {0} IN EXCLUSIVE MODE; DELETE FROM {0}", rows_of(syntax(), table)));
}

std::vector<Sink::Reference> CommonSink::references(const std::string& space) {
  return read_references(
      "SELECT c.relname, p.relname FROM pg_constraint JOIN pg_class c ON c.oid = conrelid JOIN pg_class p ON p.oid = "
      "confrelid "
      "JOIN pg_namespace n ON n.oid = c.relnamespace AND n.oid = p.relnamespace WHERE contype = 'f' AND nspname = " +
      syntax().text(space));
}

bool CommonSink::has_table(const TableName& table) {
  return !session()
              .query(fmt::format("SELECT 1 FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = "
                                 "{} AND relname = {}",
                                 syntax().text(table.space), syntax().text(table.name)))
              .empty();
}

bool CommonSink::may_keep_work_tables(const std::string& space) {
  return session().value("SELECT has_schema_privilege(oid, 'CREATE') FROM pg_namespace WHERE nspname = " +
                         syntax().text(space)) == "t";
}

}  // namespace penstock::postgres
