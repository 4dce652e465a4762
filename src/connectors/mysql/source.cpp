#include <fmt/format.h>
#include <algorithm>
#include <ranges>

#include "connectors/mysql/catalog.h"
#include "connectors/mysql/connector.h"
#include "connectors/mysql/planner.h"
#include "connectors/mysql/reader.h"

#include "connectors/mysql/types.h"
#include "core/open_many.h"
#include "core/strings.h"
#include "sql/select.h"

namespace penstock::mysql {
namespace {

class MysqlSource : public WithCatalog<Source> {
 public:
  MysqlSource(const Endpoint& endpoint, const SessionContext& context, OpenLog open_log)
      : WithCatalog(endpoint, context, Connection::Role::reader), open_log_(std::move(open_log)) {
    // It too runs the user's filter, which may call a function.
    if (!connection_.server().plain_sql) connection_.query("SET SESSION TRANSACTION READ ONLY");
  }

  std::unique_ptr<ChangeLog> open_log(const std::string& stream) override {
    return open_log_ && !connection_.server().plain_sql ? open_log_(stream) : Source::open_log(stream);
  }

  Schema describe_query(const std::string& query) override {
    // Its own connection, since a proxy describes a query only by starting to answer it.
    Connection connection(endpoint_, context_, Connection::Role::reader);
    Connection::Statement statement(nullptr, mysql_stmt_close);
    std::span<const MYSQL_FIELD> wire;
    if (connection.server().plain_sql) {
      if (!starts_as_select(query)) throw Error(ErrorKind::invalid, "the query must be a SELECT");
      wire = connection.start_rows(connection.in_session_syntax(bare_query(query)));
    } else {
      connection.query("SET character_set_results = NULL");  // so that each column shows its own character set
      statement = connection.prepare(bare_query(query));
      wire = {statement->fields, statement->field_count};
    }
    Schema fields;
    std::map<unsigned, TextRows> charsets;
    for (const MYSQL_FIELD& column : wire) {
      const auto [charset, is_new] = charsets.try_emplace(column.charsetnr);
      if (is_new) {
        charset->second =
            connection_.query(fmt::format("SELECT s.CHARACTER_SET_NAME, s.MAXLEN FROM information_schema.COLLATIONS c "
                                          "JOIN information_schema.CHARACTER_SETS s "
                                          "ON s.CHARACTER_SET_NAME = c.CHARACTER_SET_NAME WHERE c.ID = {}",
                                          column.charsetnr));
        if (charset->second.empty()) charset->second.push_back({"utf8mb4", "1"});
      }
      const TextRow& row = charset->second.front();
      fields.push_back(field_from_result(column, *row[0], static_cast<int>(to_integer(*row[1]))));
    }
    // A proxy describes text as it sends it. The products without transactions store only UTF-8.
    if (connection.server().plain_sql && connection.server().transactions) find_charsets(query, fields);
    return fields;
  }

  void check(const Scan& scan) override {
    connection_.query(trial_sql(connection_.syntax(), in_session_syntax(connection_, scan)));
  }

  [[nodiscard]] bool has_snapshots() const override { return !connection_.server().plain_sql; }

  std::optional<std::string> now(Kind kind) override {
    return connection_.value(kind == Kind::instant ? "SELECT UTC_TIMESTAMP(6)" : "SELECT NOW(6)");
  }

  std::vector<Split> plan(const Scan& scan, const SplitRequest& request) override {
    return plan_splits(connection_, scan, request, context_.notice);
  }

  std::vector<std::unique_ptr<Reader>> open_readers(std::span<const Scan* const> scans, size_t count,
                                                    Consistency consistency) override {
    auto readers = open_up_to(count, context_.notice, [this] {
      return std::make_unique<TableReader>(endpoint_, context_, connection_.server().zone_offset, charsets_);
    });
    if (consistency == Consistency::snapshot) {
      const bool locked = readers.size() > 1 && pause_writers(scans);
      if (!locked) readers.resize(1);
      for (const auto& reader : readers) reader->freeze();
      if (locked) resume_writers();
    }
    return {std::make_move_iterator(readers.begin()), std::make_move_iterator(readers.end())};
  }

 private:
  // Gives their own character sets to the columns whose bytes must be checked.
  void find_charsets(const std::string& query, Schema& fields) {
    std::vector<Field*> texts;
    for (Field& field : fields) {
      if (field.type.kind == Kind::text && !field.native.charset.empty()) texts.push_back(&field);
    }
    if (texts.empty()) return;
    const std::string charsets = join_each(texts, ", ", [this](const Field* field) {
      return fmt::format("CHARSET(MAX({}))", connection_.syntax().name(field->name));
    });
    const TextRows found = connection_.query(fmt::format(
        "SELECT {} FROM {} q WHERE 1 = 0", charsets, parenthesise(connection_.in_session_syntax(bare_query(query)))));
    for (const auto [field, charset] : std::views::zip(texts, found.at(0))) {
      Field stored = *field;
      stored.native.charset = charset.value_or("");
      if (may_hold_unmapped_bytes(stored)) *field = std::move(stored);
    }
  }

  static bool starts_as_select(const std::string& query) {
    const std::string text = lower(query);
    const size_t select = text.find("select");
    return select != std::string::npos &&
           std::ranges::none_of(std::array{"insert", "replace", "update", "delete", "create"},
                                [&](const char* verb) { return trim(text).starts_with(verb); });
  }

  // Snapshots taken while nobody can commit to the tables are all the same snapshot. Writers wait for a few
  // milliseconds, or for a second at most if one of them is in a long transaction.
  bool pause_writers(std::span<const Scan* const> scans) {
    // MariaDB's lock waits for open transactions only with autocommit off.
    connection_.query("SET SESSION autocommit = 0, lock_wait_timeout = 1, innodb_lock_wait_timeout = 1");
    try {
      connection_.query("LOCK TABLES " + join_each(scans, ", ", [this](const Scan* scan) {
                          return connection_.syntax().name(scan->table.name) + " READ";
                        }));
      return true;
    } catch (const Error& error) {
      if (!is_refusal(error) && error.kind() != ErrorKind::contention) throw;
      context_.notice(fmt::format(
          "reading on one connection, because several can share one moment only through a brief LOCK TABLES, "
          "which failed: {}. Grant LOCK TABLES, or set consistency: per_split to give up the single moment",
          error.what()));
      resume_writers();
      return false;
    }
  }

  void resume_writers() {
    connection_.query("UNLOCK TABLES");
    connection_.query("SET SESSION autocommit = 1");
  }

  OpenLog open_log_;
  std::shared_ptr<LearntCharsets> charsets_ = std::make_shared<LearntCharsets>();
};

}  // namespace

std::unique_ptr<Source> open_source(const Endpoint& endpoint, const SessionContext& context) {
  return open_source_with_log(endpoint, context, {});
}

std::unique_ptr<Source> open_source_with_log(const Endpoint& endpoint, const SessionContext& context,
                                             OpenLog open_log) {
  return std::make_unique<MysqlSource>(endpoint, context, std::move(open_log));
}

}  // namespace penstock::mysql
