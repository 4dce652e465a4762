#include "connectors/pgoutput/publication.h"

#include <fmt/format.h>
#include <algorithm>

#include "connectors/changes/patience.h"
#include "connectors/changes/schema_change.h"
#include "connectors/pgoutput/table_state.h"

namespace penstock::pgoutput {
namespace {

using changes::cannot_follow;

constexpr int kPublishesGenerated = 180000;

// A followed table, or one of its partitions.
struct Part {
  TableName table;
  std::string name;  // as SQL
  bool is_partition, is_logged_table;
  std::string identity;
  bool key_is_deferrable, identity_has_key, has_virtual_column, key_is_generated, is_shared;
};

std::vector<Part> read_parts(postgres::Connection& connection, std::span<const Followed> tables) {
  std::vector<Part> parts;
  for (const TextRow& row : connection.query(
           with_followed(connection.syntax(), tables) +
           "SELECT space, name, c.oid::regclass, c.oid <> root, relkind = 'r' AND relpersistence = 'p', relreplident, "
           "condeferrable, EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisreplident AND "
           "(indkey::int2[])[:indnkeyatts - 1] @> conkey), "
           "EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attgenerated = 'v' AND NOT attisdropped), "
           "EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attgenerated <> '' AND attnum = ANY(conkey)), "
           "count(*) OVER (PARTITION BY c.oid) > 1 "
           "FROM followed JOIN tree USING (root) JOIN pg_class c ON c.oid = tree.oid AND relkind <> 'p' "
           "LEFT JOIN pg_constraint ON conrelid = c.oid AND contype = 'p'")) {
    parts.push_back({{*row[0], *row[1]},
                     *row[2],
                     row[3] == "t",
                     row[4] == "t",
                     *row[5],
                     row[6] == "t",
                     row[7] == "t",
                     row[8] == "t",
                     row[9] == "t",
                     row[10] == "t"});
  }
  return parts;
}

// The server refuses every UPDATE and DELETE on a published table whose old rows it cannot log.
std::optional<Error> find_obstacle(const Part& part, int version) {
  const auto obstacle = [&](std::string_view why, const std::string& cure) {
    return cannot_follow(part.table, fmt::format("{} {}", part.is_partition ? "the partition " + part.name : "it", why),
                         cure);
  };
  const auto identity = [&](std::string_view kind) {
    return fmt::format("ALTER TABLE {} REPLICA IDENTITY {};", part.name, kind);
  };
  if (!part.is_logged_table)
    return obstacle("is a view, a foreign table or unlogged, so the log has no changes of it", "follow a logged table");
  if (part.is_shared) return obstacle("is followed both on its own and through its parent", "name only one of the two");
  if (part.key_is_deferrable && part.is_partition)
    return obstacle("has a deferrable key, so a new partition could not be updated", "make the key NOT DEFERRABLE");
  if (part.key_is_deferrable && part.identity != "f")
    return obstacle("has a deferrable primary key, which cannot identify rows in the log", identity("FULL"));
  if (part.identity == "n" || (part.identity == "i" && !part.identity_has_key))
    return obstacle("has a replica identity without its primary key", identity("DEFAULT"));
  if (part.identity == "f" && part.has_virtual_column)
    return obstacle("has a virtual column and the replica identity FULL, which cannot be published",
                    identity("DEFAULT"));
  if (part.key_is_generated && version < kPublishesGenerated)
    return obstacle("has a generated column in its primary key", "follow it with PostgreSQL 18 or later");
  return std::nullopt;
}

}  // namespace

Publication::Facts Publication::read_facts() {
  // Columns that only some versions have are read through JSON.
  const TextRows rows = connection_.query(
      "SELECT pg_has_role(pubowner, 'USAGE') AND NOT puballtables, pubinsert AND pubupdate AND pubdelete AND "
      "pubtruncate "
      "AND NOT to_jsonb(p) @> '{\"pubviaroot\": true}' AND NOT to_jsonb(p) @> '{\"pubgencols\": \"n\"}' AND NOT EXISTS "
      "(SELECT FROM pg_publication_rel r WHERE prpubid = p.oid AND jsonb_strip_nulls(to_jsonb(r)) ?| "
      "'{prqual,prattrs}') "
      "FROM pg_publication p WHERE pubname = " +
      connection_.syntax().text(name_));
  return rows.empty() ? Facts{} : Facts{true, rows[0][0] == "t", rows[0][1] == "t"};
}

std::vector<Followed> Publication::unpublished(std::span<const Followed> tables) {
  TableStates states = read_states(connection_, name_, tables);
  std::vector<Followed> result;
  std::ranges::copy_if(tables, std::back_inserter(result),
                       [&](const Followed& followed) { return !states[followed.table.name].is_published; });
  return result;
}

std::string Publication::statement_to_add(std::span<const Followed> tables, bool exists) const {
  // ONLY keeps out tables that inherit, which need have no key. Partitions are always in.
  const std::string names = join_each(
      tables, ", ", [&](const Followed& followed) { return "ONLY " + connection_.syntax().name(followed.table.name); });
  if (exists) return fmt::format("ALTER PUBLICATION {} ADD TABLE {};", name_, names);
  return fmt::format("CREATE PUBLICATION {} FOR TABLE {}{};", name_, names,
                     connection_.version() >= kPublishesGenerated ? " WITH (publish_generated_columns = stored)" : "");
}

std::vector<Error> Publication::find_unfit_tables(std::span<const Followed> tables) {
  std::vector<Error> obstacles;
  for (const Part& part : read_parts(connection_, tables)) {
    if (auto obstacle = find_obstacle(part, connection_.version())) obstacles.push_back(std::move(*obstacle));
  }
  for (const Followed& followed : tables) {
    const Table& table = followed.table;
    if (table.key.empty()) obstacles.push_back(cannot_follow(table.name, "it has no primary key", "give it one"));
    if (table.key_may_repeat) {
      obstacles.push_back(cannot_follow(table.name, "other tables inherit from it, and their rows may share its keys",
                                        "name those tables in the same input"));
    }
    if (table.hides_rows) {
      obstacles.push_back(cannot_follow(
          table.name, "row-level security hides rows from the account, and the log would not",
          fmt::format("ALTER ROLE {} BYPASSRLS;", connection_.value("SELECT quote_ident(current_user)"))));
    }
  }
  return obstacles;
}

std::vector<Error> Publication::find_obstacles(std::span<const Followed> tables) {
  std::vector<Error> obstacles = find_unfit_tables(tables);
  const Facts facts = read_facts();
  if (!facts.is_usable) {
    obstacles.push_back(Error(ErrorKind::failed, fmt::format("the publication {} leaves out changes or columns", name_))
                            .hint(fmt::format("DROP PUBLICATION {}; {}", name_, statement_to_add(tables, false))));
  }
  const std::vector<Followed> missing = unpublished(tables);
  if (missing.empty()) return obstacles;
  const TextRow may =
      connection_
          .query(with_followed(connection_.syntax(), missing) +
                 "SELECT bool_and(pg_has_role(relowner, 'USAGE')), has_database_privilege(current_database(), "
                 "'CREATE') FROM followed JOIN pg_class c ON c.oid = root")
          .at(0);
  if (may[0] == "f" || (facts.exists ? !facts.is_ours : may[1] == "f")) {
    obstacles.push_back(
        Error(ErrorKind::denied,
              "the account may not publish the tables, which takes owning them and CREATE on the database")
            .hint("have their owner run: " + statement_to_add(missing, facts.exists)));
  }
  return obstacles;
}

bool Publication::publish(std::span<const Followed> tables) {
  const Facts facts = read_facts();
  if (facts.is_ours) {
    const Names surplus = connection_.values(
        with_followed(connection_.syntax(), tables) +
        "SELECT 'ONLY ' || prrelid::regclass FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid WHERE "
        "prrelid NOT IN (SELECT root FROM followed) AND pubname = " +
        connection_.syntax().text(name_));
    if (!surplus.empty()) connection_.query(fmt::format("ALTER PUBLICATION {} DROP TABLE {}", name_, join(surplus)));
  }
  const std::vector<Followed> missing = unpublished(tables);
  if (missing.empty()) return false;
  if (const std::vector<Error> obstacles = find_obstacles(tables); !obstacles.empty()) throw Error(obstacles.front());
  connection_.query(statement_to_add(missing, facts.exists));
  return true;
}

// What they wrote before a table was published is not in the log, so the first read has to see it. A transaction keeps
// its locks until others can.
void Publication::wait_for_writers(std::span<const Followed> tables, bool all, const Watchdog& watchdog) {
  const Syntax& syntax = connection_.syntax();
  const Names writers = connection_.values(
      with_followed(syntax, tables) +
      fmt::format(
          ", locks AS MATERIALIZED (SELECT * FROM pg_locks WHERE granted) "
          "SELECT DISTINCT virtualtransaction FROM locks w JOIN tree ON relation = tree.oid "
          "WHERE mode = 'RowExclusiveLock' AND database = (SELECT oid FROM pg_database WHERE datname = "
          "current_database()) AND ({} OR EXISTS (SELECT FROM locks x, pg_publication_rel r JOIN pg_publication p "
          "ON p.oid = prpubid WHERE x.virtualtransaction = w.virtualtransaction AND pubname = {} AND "
          "prrelid = root AND age(x.transactionid) > age(r.xmin) AND age(r.xmin) > 0))",
          all, syntax.text(name_)));
  if (writers.empty()) return;
  const std::string still_open =
      fmt::format("SELECT DISTINCT pid FROM pg_locks WHERE virtualtransaction IN ({})",
                  join_each(writers, ", ", [&](const std::string& writer) { return syntax.text(writer); }));
  Names sessions;
  if (changes::wait_until(watchdog.timeout(), [&] { return (sessions = connection_.values(still_open)).empty(); }))
    return;
  throw Error(ErrorKind::contention, "timed out waiting for open transactions that have written to the tables")
      .hint(fmt::format("end the transactions of the sessions {}, or raise settings.timeout", join(sessions)));
}

void Publication::drop() {
  if (read_facts().is_ours) connection_.query("DROP PUBLICATION " + name_);
}

}  // namespace penstock::pgoutput
