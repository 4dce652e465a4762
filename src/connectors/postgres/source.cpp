#include <fmt/format.h>
#include <algorithm>

#include "connectors/postgres/catalog.h"
#include "connectors/postgres/connector.h"
#include "connectors/postgres/planner.h"
#include "connectors/postgres/row_decoder.h"
#include "connectors/postgres/types.h"
#include "core/open_many.h"
#include "core/strings.h"
#include "sql/select.h"

namespace penstock::postgres {
namespace {

class CopyReader : public Reader {
 public:
  CopyReader(const Endpoint& endpoint, const SessionContext& context)
      : connection_(endpoint, context, Connection::Role::reader) {}

  Connection& connection() { return connection_; }

  void start(const Scan& scan, const Split& split) override {
    const Syntax& syntax = connection_.syntax();
    Names columns;
    for (const Field& field : scan.fields) {
      const std::string name = syntax.name(field.name);
      if (wire_of(field) != Wire::other) {
        columns.push_back(name);
      } else {
        columns.push_back(field.native.name == "inet" ? "abbrev(" + name + ")"
                                                      : name + "::text");  // its cast adds "/32"
      }
    }
    if (scan.fields.size() > kManyColumns && !std::exchange(keeps_heap_, true)) keep_server_heap();
    connection_.execute("COPY (" + select_sql(syntax, scan, columns, split) + ") TO STDOUT (FORMAT binary)");
    decoder_.emplace(scan.fields);
  }

  bool read(Batch& batch) override {
    const auto waiting = connection_.wait();
    for (size_t bytes = 0; !batch.full(bytes);) {
      const auto message = connection_.next_copy_row();
      if (!message) return false;
      decoder_->append(*message, batch);
      bytes += message->size();
    }
    return true;
  }

 private:
  static constexpr size_t kManyColumns = 60;

  // The server takes a kilobyte to send each value. With many columns, its allocator would hand that back to the
  // kernel after every row, at three times the CPU time. It stops doing so once it has freed a larger block.
  void keep_server_heap() { connection_.query("SELECT octet_length(repeat('penstock', 500000))"); }

  Connection connection_;
  std::optional<RowDecoder> decoder_;
  bool keeps_heap_ = false;
};

class PostgresSource : public WithCatalog<Source> {
 public:
  PostgresSource(const Endpoint& endpoint, const SessionContext& context, OpenLog open_log)
      : WithCatalog(endpoint, context, Connection::Role::reader), open_log_(std::move(open_log)) {}

  std::unique_ptr<ChangeLog> open_log(const std::string& stream) override {
    return open_log_ ? open_log_(stream) : Source::open_log(stream);
  }

  Schema describe_query(const std::string& query) override {
    return postgres::describe_query(connection_, bare_query(query));
  }

  void check(const Scan& scan) override { connection_.query(trial_sql(connection_.syntax(), scan)); }

  std::optional<std::string> now(Kind kind) override {
    return connection_.value(kind == Kind::instant ? "SELECT now()" : "SELECT localtimestamp");
  }

  std::vector<Split> plan(const Scan& scan, const SplitRequest& request) override {
    std::vector<Split> splits = plan_splits(connection_, scan, request, context_.notice);
    if (splits.size() > 1) split_tables_.push_back(scan.table.name);
    return splits;
  }

  std::vector<std::unique_ptr<Reader>> open_readers(std::span<const Scan* const> scans, size_t count,
                                                    Consistency consistency) override {
    auto readers =
        open_up_to(count, context_.notice, [this] { return std::make_unique<CopyReader>(endpoint_, context_); });
    // Page numbers hold only within one snapshot, as an update moves its row.
    if (consistency == Consistency::snapshot || !split_tables_.empty()) {
      std::string snapshot = moment_;
      for (const auto& reader : readers) {
        begin_reading(reader->connection(), scans, snapshot);
        if (snapshot.empty())
          snapshot = reader->connection().value(readers.size() > 1 ? "SELECT pg_export_snapshot()" : "SELECT 1");
      }
    }
    return {std::make_move_iterator(readers.begin()), std::make_move_iterator(readers.end())};
  }

  std::string hold_moment(std::span<const Scan* const> scans) override {
    begin_reading(holder_.emplace(endpoint_, context_, Connection::Role::reader), scans, {});
    return moment_ = holder_->value("SELECT pg_export_snapshot()");
  }

  void adopt_moment(const std::string& name) override { moment_ = name; }

 private:
  void begin_reading(Connection& reader, std::span<const Scan* const> scans, const std::string& snapshot) {
    std::string script = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;";
    if (scans.front()->query.empty()) script += "SET LOCAL max_parallel_workers_per_gather = 0;";
    script += snapshot.empty() ? lock_statement(scans)
                               : "SET TRANSACTION SNAPSHOT " + connection_.syntax().text(snapshot) + ";";
    // Taken now, these locks cannot later queue behind an ALTER that is waiting for another reader.
    for (const TableName& table : split_tables_)
      script += "SELECT FROM " + connection_.syntax().name(table) + " LIMIT 0;";
    try {
      reader.run_script(script);
    } catch (Error& error) {
      // "No such snapshot", before and since release 17: the session that held it has been lost.
      const std::string& code = error.parts().code;
      if (!snapshot.empty() && (code == "22023" || code == "42704")) error.reclassify(ErrorKind::transient);
      throw;
    }
  }

  // A TRUNCATE or a rewrite after the snapshot would make a table look empty, so keep them out until we are done.
  std::string lock_statement(std::span<const Scan* const> scans) {
    if (!scans.front()->query.empty()) return {};
    const std::string tables = join_each(scans, ", ", [this](const Scan* scan) {
      return connection_.syntax().text(connection_.syntax().name(scan->table.name));
    });
    const Names lockable =
        connection_.values("SELECT oid::regclass FROM pg_class WHERE oid = ANY(ARRAY[" + tables +
                           "]::regclass[]) AND relkind IN ('r', 'p') AND has_table_privilege(oid, 'SELECT')");
    return lockable.empty() ? "" : "LOCK TABLE " + join(lockable) + " IN ACCESS SHARE MODE;";
  }

  OpenLog open_log_;
  std::vector<TableName> split_tables_;
  std::optional<Connection> holder_;
  std::string moment_;
};

}  // namespace

std::unique_ptr<Source> open_source(const Endpoint& endpoint, const SessionContext& context) {
  return open_source_with_log(endpoint, context, {});
}

std::unique_ptr<Source> open_source_with_log(const Endpoint& endpoint, const SessionContext& context,
                                             OpenLog open_log) {
  return std::make_unique<PostgresSource>(endpoint, context, std::move(open_log));
}

}  // namespace penstock::postgres
