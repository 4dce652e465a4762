#include "sql/sql_sink.h"

#include <fmt/format.h>
#include <algorithm>

#include "core/error.h"
#include "core/strings.h"
#include "sql/select.h"
#include "sql/table_rules.h"

namespace penstock {

void SqlSink::create(const Table& model, const CreateOptions& options, const std::optional<TableName>& staged_as) {
  define(create_table(dialect(), model, options, server_facts(), staged_as));
}

void SqlSink::add_column(const TableName& table, const Field& field) {
  define(add_column_to(dialect(), table, field, server_facts()));
}

void SqlSink::define(const TableDefinition& definition) { execute(join(definition.statements, ";\n")); }

void SqlSink::drop(const TableName& table) {
  session().query("DROP TABLE IF EXISTS " + session().syntax().name(table));
}

void SqlSink::execute(const std::string& statements) { session().query(statements); }

void SqlSink::begin() { session().query("BEGIN"); }

void SqlSink::commit() { session().query("COMMIT"); }

void SqlSink::mark() { session().query("SAVEPOINT penstock"); }

void SqlSink::undo() {
  session().query("ROLLBACK TO SAVEPOINT penstock");
  unmark();
}

void SqlSink::unmark() { session().query("RELEASE SAVEPOINT penstock"); }

void SqlSink::remove(const Table& table, const Schema& key, const std::vector<Names>& values) {
  const Syntax& syntax = session().syntax();
  const std::string rows = join_each(values, " OR ", [&](const Names& row) { return all_equal(syntax, key, row); });
  session().query(fmt::format("DELETE FROM {} WHERE {}", rows_of(syntax, table), rows));
}

void SqlSink::change_key(const Table& table, const Schema& key, const Names& from, const Names& to) {
  const Syntax& syntax = session().syntax();
  const std::string rows = rows_of(syntax, table), old_key = all_equal(syntax, key, from);
  // Under a collation that ignores case, both keys may name one row.
  const std::string other =
      fmt::format("SELECT 1 FROM {} WHERE {} AND NOT ({})", rows, all_equal(syntax, key, to), old_key);
  if (!session().query(other).empty()) return;
  if (table_rules(dialect()).spreading.by_hash.empty()) {
    session().query(fmt::format("UPDATE {} SET {} WHERE {}", rows, all_equal(syntax, key, to, ", "), old_key));
    return;
  }
  // A cluster cannot update the columns by which it has placed a row.
  if (contains(table.name, key, to) == true) return;
  Schema stored = table.fields;
  std::erase_if(stored, [](const Field& field) { return field.generated; });
  const std::string values = join_each(stored, ", ", [&](const Field& field) {
    const auto part = std::ranges::find(key, field.name, &Field::name);
    return part == key.end() ? syntax.name(field.name) : syntax.literal(part->type, to[part - key.begin()]);
  });
  session().query(fmt::format("INSERT INTO {0} ({1}) SELECT {2} FROM {0} WHERE {3}", syntax.name(table.name),
                              syntax.names(names_of(stored)), values, old_key));
  remove(table, key, {from});
}

std::optional<bool> SqlSink::contains(const TableName& table, const Schema& fields, const Names& values) {
  const Syntax& syntax = session().syntax();
  try {
    return !session().query(any_row_sql(syntax, table, all_equal(syntax, fields, values))).empty();
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::denied) return std::nullopt;
    throw;
  }
}

std::optional<int64_t> SqlSink::count_rows(const TableName& table) {
  try {
    return to_integer(session().value("SELECT COUNT(*) FROM " + session().syntax().name(table)));
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::denied) return std::nullopt;
    throw;
  }
}

std::vector<Sink::Reference> SqlSink::read_references(const std::string& sql) {
  std::vector<Reference> found;
  for (const TextRow& row : session().query(sql))
    found.push_back({.child = row[0].value_or(""), .parent = row[1].value_or("")});
  return found;
}

void SqlSink::refuse_cascade(const Names& children) {
  if (children.empty()) return;
  throw Error(ErrorKind::failed,
              "replacing its rows would, through a foreign key, delete or change rows of " + join(children))
      .hint("use mode upsert, or drop the ON DELETE action");
}

bool SqlSink::create_by_select(const std::string& create, const Table& table, const TableName& work,
                               const Notify& notice) {
  const Syntax& syntax = session().syntax();
  try {
    drop(work);
    session().query(fmt::format("{} AS SELECT {} FROM {} LIMIT 0", create, syntax.names(names_of(table.fields)),
                                syntax.name(table.name)));
  } catch (const Error& error) {
    if (!is_refusal(error)) throw;
    notice(fmt::format("{} can have no work table: {}", table.name.display(), error.parts().message));
    return false;
  }
  return true;
}

void SqlSink::await_rows(const TableName& work, int64_t rows) {
  awaited_rows_ = to_integer(session().value("SELECT COUNT(*) FROM " + session().syntax().name(work)));
  if (awaited_rows_ != rows)
    throw Error(ErrorKind::failed, fmt::format("{} rows were loaded, but {} are there", rows, awaited_rows_));
}

void SqlSink::create_ledger(const TableName& ledger) {
  create({.name = ledger,
          .fields = {{.name = "entry", .type = Type::text(100), .nullable = false},
                     {.name = "content", .type = Type::text(), .nullable = false}},
          .key = {"entry"},
          .comment = "Progress of an unfinished Penstock run. It goes when the run completes."},
         {.orientation = Orientation::row}, std::nullopt);
}

std::optional<LedgerEntries> SqlSink::read_ledger(const TableName& ledger) {
  if (!has_table(ledger)) return std::nullopt;
  LedgerEntries entries;
  for (const TextRow& row : session().query("SELECT entry, content FROM " + session().syntax().name(ledger))) {
    entries.emplace(row[0].value_or(""), row[1].value_or(""));
  }
  return entries;
}

void SqlSink::add_to_ledger(const TableName& ledger, const LedgerEntries& entries) {
  if (entries.empty()) return;
  const Syntax& syntax = session().syntax();
  const std::string rows = join_each(entries, ", ", [&](const auto& entry) {
    return fmt::format("({}, {})", syntax.text(entry.first), syntax.text(entry.second));
  });
  session().query(fmt::format("INSERT INTO {} (entry, content) VALUES {}", syntax.name(ledger), rows));
}

void SqlSink::remove_from_ledger(const TableName& ledger, const std::string& prefix) {
  const Syntax& syntax = session().syntax();
  session().query(fmt::format("DELETE FROM {} WHERE entry LIKE {}", syntax.name(ledger), syntax.text(prefix + "%")));
}

}  // namespace penstock
