#include "connectors/duckdb/writer.h"

#include <malloc.h>

#include <fmt/format.h>
#include <algorithm>

#include "connectors/duckdb/bridge.h"
#include "connectors/duckdb/staging_table.h"
#include "core/strings.h"

namespace penstock::duckdb {
namespace {

constexpr const char* kPosition = "_penstock_position";
// DuckDB appends to a block of values and a block of NULL marks for each column, however few the rows.
constexpr size_t kColumnBuffers = size_t{512} << 10;

class StagedWriter : public Writer {
 public:
  using Statement = std::string (StagedWriter::*)();
  StagedWriter(Session& session, const WritePlan& plan, Statement statement)
      : session_(session),
        syntax_(session.syntax()),
        plan_(plan),
        staging_(session, plan.fields),
        statement_(statement) {
    session.make_room(plan.table.fields.size() * kColumnBuffers);
  }

  void write(const Batch& batch, size_t begin, size_t end) override {
    const std::vector<const Column*> columns = columns_of(batch);
    const std::vector<Fault> faults = unfit_values(plan_.fields, columns, begin, end);
    if (faults.empty()) return staging_.add(columns, begin, end);
    const Fault& first = faults.front();
    throw Error(ErrorKind::data, first.reason).column(first.column).row(staging_.rows() + first.row - begin);
  }

  void flush() override {
    if (staging_.rows() == 0) return;
    session_.execute((this->*statement_)());
    staging_.clear();
    malloc_trim(0);  // the next flush may come on a thread with another heap
  }

  std::string remove() {
    return fmt::format("DELETE FROM {} AS stored USING ({}) AS incoming WHERE {}", syntax_.name(plan_.table.name),
                       staging_.select(), each(plan_.key, "stored.{0} = incoming.{0}", " AND "));
  }

  std::string insert() {
    return fmt::format("INSERT INTO {} ({}) {}", syntax_.name(plan_.table.name), syntax_.names(names_of(plan_.fields)),
                       staging_.select());
  }

  // A key with a NULL in it equals no other, so such rows all stay.
  std::string merge() {
    const Names names = names_of(plan_.fields);
    Names updated = names;
    std::erase_if(updated, [this](const std::string& name) { return std::ranges::contains(plan_.key, name); });
    const std::string last_rows = fmt::format(
        "SELECT * FROM ({}) QUALIFY {} OR row_number() OVER (PARTITION BY {} ORDER BY {} DESC) = 1",
        staging_.select(kPosition), each(plan_.key, "{} IS NULL", " OR "), syntax_.names(plan_.key), kPosition);
    const std::string update =
        updated.empty() ? "" : "WHEN MATCHED THEN UPDATE SET " + each(updated, "{0} = incoming.{0}", ", ");
    return fmt::format(
        "MERGE INTO {} AS stored USING ({}) AS incoming ON {} {} WHEN NOT MATCHED THEN INSERT ({}) VALUES ({})",
        syntax_.name(plan_.table.name), last_rows, each(plan_.key, "stored.{0} = incoming.{0}", " AND "), update,
        syntax_.names(names), each(names, "incoming.{}", ", "));
  }

 private:
  // Each of the names in `pattern`, joined.
  [[nodiscard]] std::string each(const Names& names, std::string_view pattern, std::string_view separator) const {
    return join_each(names, separator, [&](const std::string& name) {
      const std::string quoted = syntax_.name(name);
      return fmt::format(fmt::runtime(pattern), quoted);
    });
  }

  Session& session_;
  const Syntax& syntax_;
  WritePlan plan_;
  StagingTable staging_;
  Statement statement_;
};

}  // namespace

std::unique_ptr<Writer> open_writer(Session& session, const WritePlan& plan) {
  return std::make_unique<StagedWriter>(session, plan, plan.upsert ? &StagedWriter::merge : &StagedWriter::insert);
}

std::unique_ptr<Writer> open_remover(Session& session, const WritePlan& plan) {
  return std::make_unique<StagedWriter>(session, plan, &StagedWriter::remove);
}

}  // namespace penstock::duckdb
