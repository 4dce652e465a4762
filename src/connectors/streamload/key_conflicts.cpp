#include "connectors/streamload/key_conflicts.h"

#include <fmt/format.h>

#include "connectors/streamload/types.h"
#include "core/strings.h"

namespace penstock::streamload {
namespace {

// The frontend limits the children of an expression, and its depth.
constexpr size_t kValuesPerList = 5000;
constexpr size_t kTermsPerCondition = 200;

std::optional<std::string> first_key(Session& session, const Names& key, const std::string& sql) {
  TextRows found;
  try {
    found = session.query(sql + " LIMIT 1");
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::denied) throw;
    throw Error(error.kind(), error.parts().message)
        .hint("grant SELECT: the table is searched for keys, as an insert must overwrite no row");
  }
  if (found.empty()) return std::nullopt;
  Names parts;
  for (size_t i = 0; i < key.size(); ++i) parts.push_back(key[i] + "=" + printable(found[0][i].value_or("NULL")));
  return join(parts);
}

std::string literal(const Syntax& syntax, const Field& field, std::string_view encoded) {
  if (encoded == kNull) return "NULL";
  if (is_varbinary(field)) return syntax.literal(field.type, encoded);
  const Kind kind = field.type.kind;
  return kind == Kind::boolean || is_numeric(kind) ? std::string(encoded) : syntax.text(literal_text(encoded));
}

const char* equality(const Field& field) { return field.nullable ? "<=>" : "="; }

}  // namespace

bool may_have_rows(Session& session, const TableName& table) {
  const auto found = session.try_query("SELECT 1 FROM " + session.syntax().name(table) + " LIMIT 1");
  return !found || !found->empty();
}

std::optional<std::string> find_known_key(Session& session, const RowFormat& format, std::string_view rows) {
  const Syntax& syntax = session.syntax();
  const Schema fields(format.fields.begin(), format.fields.begin() + format.key_fields);
  const Names key = names_of(fields);
  const bool is_list = fields.size() == 1 && !fields.front().nullable;
  while (!rows.empty()) {
    Names terms;
    while (!rows.empty() && terms.size() < (is_list ? kValuesPerList : kTermsPerCondition)) {
      std::string_view row = take_until(rows, kRowEnd);
      terms.push_back(join_each(fields, " AND ", [&](const Field& field) {
        const std::string value = literal(syntax, field, take_until(row, kFieldEnd));
        return is_list ? value : fmt::format("{} {} {}", syntax.name(field.name), equality(field), value);
      }));
    }
    const std::string condition =
        is_list ? fmt::format("{} IN ({})", syntax.names(key), join(terms)) : join(terms, " OR ");
    auto found =
        first_key(session, key,
                  fmt::format("SELECT {} FROM {} WHERE {}", syntax.names(key), syntax.name(format.table), condition));
    if (found) return found;
  }
  return std::nullopt;
}

std::optional<std::string> find_known_key(Session& session, const Table& table, const TableName& twin) {
  const Syntax& syntax = session.syntax();
  const std::string columns =
      join_each(table.key, ", ", [&](const std::string& name) { return "t." + syntax.name(name); });
  const std::string match = join_each(table.key, " AND ", [&](const std::string& name) {
    return fmt::format("t.{0} {1} w.{0}", syntax.name(name),
                       equality(table.fields[require_field(table.fields, name, "the table")]));
  });
  return first_key(
      session, table.key,
      fmt::format("SELECT {} FROM {} t JOIN {} w ON {}", columns, syntax.name(table.name), syntax.name(twin), match));
}

void refuse_known_key(const std::optional<std::string>& key) {
  if (key) throw Error(ErrorKind::data, "the table already has a row with this key").key(*key).hint(kDuplicateKeyHint);
}

}  // namespace penstock::streamload
