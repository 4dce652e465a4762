#include "connectors/pgoutput/table_state.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "connectors/changes/schema_change.h"
#include "core/strings.h"

namespace penstock::pgoutput {
namespace {

constexpr std::string_view kVersion = "1";

uint32_t to_oid(std::string_view text) { return static_cast<uint32_t>(to_integer(text)); }

std::set<uint32_t> to_oids(std::string_view text) {
  std::set<uint32_t> oids;
  for (const std::string_view oid : split(text, ',')) oids.insert(to_oid(oid));
  oids.erase(0);
  return oids;
}

}  // namespace

std::string with_followed(const Syntax& syntax, std::span<const Followed> tables) {
  // pg_partition_tree would wait for the locks of any ALTER TABLE.
  return fmt::format(
      "WITH RECURSIVE followed AS (SELECT space, name, c.oid AS root FROM (VALUES {}) v(space, name) "
      "JOIN pg_namespace n ON nspname = space::name JOIN pg_class c ON relnamespace = n.oid AND relname = name::name), "
      "tree AS (SELECT root, root AS oid FROM followed UNION SELECT root, inhrelid FROM tree "
      "JOIN pg_inherits ON inhparent = tree.oid JOIN pg_class c ON c.oid = inhrelid AND relispartition) ",
      join_each(tables, ", ", [&](const Followed& followed) {
        return fmt::format("({}, {})", syntax.text(followed.table.name.space), syntax.text(followed.table.name.name));
      }));
}

TableStates read_states(postgres::Connection& connection, const std::string& publication,
                        std::span<const Followed> tables) {
  const Syntax& syntax = connection.syntax();
  // Generated columns are in the log only from version 18 on, and only the stored ones.
  const TextRows rows = connection.query(
      with_followed(syntax, tables) + fmt::format(R"(
      , described AS MATERIALIZED (
        SELECT space, name, root, coalesce(r.oid, 0), coalesce(r.oid IS NOT NULL OR puballtables, false),
          relkind = 'r' AND relreplident = 'f' AND NOT EXISTS (
            SELECT FROM pg_attribute WHERE attrelid = root AND NOT attisdropped AND attgenerated NOT IN ('', '{}')),
          (SELECT array_to_string(conkey, ',') FROM pg_constraint WHERE conrelid = root AND contype = 'p'),
          parts, files, txid_snapshot_xmin(txid_current_snapshot())
        FROM followed JOIN pg_class c ON c.oid = root
        LEFT JOIN (SELECT root, string_agg(tree.oid::text, ',') AS parts, string_agg(relfilenode::text, ',') AS files
                   FROM tree JOIN pg_class USING (oid) WHERE relkind <> 'p' GROUP BY root) leaves USING (root)
        LEFT JOIN pg_publication p ON pubname = {}
        LEFT JOIN pg_publication_rel r ON prpubid = p.oid AND prrelid = root)
      SELECT described.*, attname, attnum, atttypid, atttypmod, a.xmin,
        (SELECT string_agg(hashtext(e.oid || ' ' || enumlabel)::text, ',') FROM pg_type t
         JOIN pg_enum e ON enumtypid IN (t.oid, typelem, typbasetype) WHERE t.oid = atttypid)
      FROM described JOIN pg_attribute a ON attrelid = root AND attnum > 0 AND NOT attisdropped)",
                                                  connection.version() >= 180000 ? "s" : "", syntax.text(publication)));
  TableStates states;
  for (const TextRow& row : rows) {
    const auto [entry, is_new] = states.try_emplace({*row[0], *row[1]});
    if (is_new) {
      entry->second = {.oid = to_oid(*row[2]),
                       .horizon = to_oid(*row[9]),
                       .membership = to_oid(*row[3]),
                       .is_published = row[4] == "t",
                       .has_old_rows = row[5] == "t",
                       .key = row[6].value_or(""),
                       .parts = to_oids(row[7].value_or("")),
                       .files = to_oids(row[8].value_or(""))};
    }
    entry->second.columns[*row[10]] = {.number = to_integer(*row[11]),
                                       .type = {to_oid(*row[12]), static_cast<int>(to_integer(*row[13]))},
                                       .altered_by = to_oid(*row[14]),
                                       .labels = to_oids(row[15].value_or(""))};
  }
  return states;
}

// A line for each table, followed by a line for each of its columns. Names are hexadecimal.
std::string Context::text() const {
  std::string text = fmt::format("{} {}", kVersion, system);
  for (const auto& [name, table] : tables) {
    text += fmt::format("\n{} {} {} {} {:d} {} {} {} {}", to_hex(name.space), to_hex(name.name), table.oid,
                        table.membership, table.has_old_rows, table.key, fmt::join(table.parts, ","),
                        fmt::join(table.files, ","), table.horizon);
    for (const auto& [column_name, column] : table.columns)
      text += fmt::format("\n{} {} {} {} {} {}", to_hex(column_name), column.number, column.type.oid,
                          column.type.modifier, column.altered_by, fmt::join(column.labels, ","));
  }
  return text;
}

Context Context::parse(std::string_view text) {
  Context context;
  if (text.empty()) return context;
  const auto name = [](std::string_view hex) { return from_hex(hex).value_or(""); };
  TableState* table = nullptr;
  for (const std::string_view line : split(text, '\n')) {
    const auto words = split(line, ' ');
    if (context.system.empty() && words.size() == 2 && words[0] == kVersion) {
      context.system = words[1];
    } else if (!context.system.empty() && words.size() == 9) {
      table = &context.tables[{name(words[0]), name(words[1])}];
      *table = {.oid = to_oid(words[2]),
                .horizon = to_oid(words[8]),
                .membership = to_oid(words[3]),
                .is_published = true,
                .has_old_rows = words[4] == "1",
                .key = std::string(words[5]),
                .parts = to_oids(words[6]),
                .files = to_oids(words[7])};
    } else if (table != nullptr && words.size() == 6) {
      table->columns[name(words[0])] = {.number = to_integer(words[1]),
                                        .type = {to_oid(words[2]), static_cast<int>(to_integer(words[3]))},
                                        .altered_by = to_oid(words[4]),
                                        .labels = to_oids(words[5])};
    } else {
      throw changes::unreadable_mark();
    }
  }
  return context;
}

}  // namespace penstock::pgoutput
