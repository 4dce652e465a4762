#include <fmt/format.h>
#include <algorithm>

#include "connectors/duckdb/catalog.h"
#include "connectors/duckdb/connector.h"
#include "connectors/duckdb/types.h"
#include "sql/select.h"

namespace penstock::duckdb {
namespace {

// DuckDB scans with its own threads, so one reader, in one transaction, is enough.
class DuckReader : public Reader {
 public:
  DuckReader(std::shared_ptr<Database> database, const SessionContext& context)
      : session_(std::move(database), context) {
    // The transaction takes its snapshot when it first touches the file.
    session_.execute("BEGIN TRANSACTION READ ONLY; SELECT count(*) FROM duckdb_schemas()");
  }

  void start(const Scan& scan, const Split& split) override {
    session_.start(select_sql(session_.syntax(), scan, {select_list(scan.fields)}, split), scan.fields);
  }

  bool read(Batch& batch) override { return session_.read(batch); }

 private:
  Session session_;
};

class DuckSource : public Source {
 public:
  DuckSource(std::shared_ptr<Database> database, const SessionContext& context)
      : database_(std::move(database)), context_(context), session_(database_, context) {}

  std::string default_space() override { return kDefaultSchema; }
  Names list_spaces() override { return list_schemas(session_); }
  std::vector<Entry> list_tables(const std::string& space) override { return duckdb::list_tables(session_, space); }
  std::vector<Table> describe(std::span<const TableName> names) override { return describe_tables(session_, names); }
  Schema describe_query(const std::string& query) override { return session_.describe(query); }
  void check(const Scan& scan) override { session_.describe(trial_sql(session_.syntax(), scan)); }

  std::optional<std::string> now(Kind kind) override {
    return session_.value(kind == Kind::instant ? "SELECT now()::VARCHAR" : "SELECT localtimestamp::VARCHAR");
  }

  std::vector<Split> plan(const Scan& /*scan*/, const SplitRequest& /*request*/) override { return {Split{}}; }

  std::vector<std::unique_ptr<Reader>> open_readers(std::span<const Scan* const> /*scans*/, size_t /*count*/,
                                                    Consistency /*consistency*/) override {
    std::vector<std::unique_ptr<Reader>> readers;
    readers.push_back(std::make_unique<DuckReader>(database_, context_));
    return readers;
  }

 private:
  std::shared_ptr<Database> database_;
  const SessionContext& context_;
  Session session_;
};

}  // namespace

std::unique_ptr<Source> open_empty_source(const SessionContext& context) {
  return std::make_unique<DuckSource>(Database::in_memory(Database::Reach::nothing, context), context);
}

std::unique_ptr<Source> open_source(const Endpoint& endpoint, const SessionContext& context) {
  const std::filesystem::path file = endpoint.database;
  std::error_code problem;
  if (!std::filesystem::exists(file, problem)) {
    throw Error(ErrorKind::failed,
                fmt::format("cannot read {}: {}", file.string(), problem ? problem.message() : "no such file"));
  }
  const bool also_written = std::ranges::any_of(context.targets, [&](const Endpoint& target) {
    return target.system == endpoint.system && std::filesystem::equivalent(target.database, file, problem);
  });
  const auto access = also_written ? Database::Access::write : Database::Access::read;
  return std::make_unique<DuckSource>(Database::open_file(file, access, context), context);
}

}  // namespace penstock::duckdb
