#include <fmt/format.h>

#include "connectors/mysql/row_decoder.h"
#include "connectors/streamload/catalog.h"
#include "connectors/streamload/connector.h"
#include "connectors/streamload/types.h"
#include "core/open_many.h"
#include "core/strings.h"
#include "sql/key_bounds.h"
#include "sql/select.h"

namespace penstock::streamload {
namespace {

void round_to_floats(Column& column, size_t begin, size_t end) {
  for (size_t row = begin; row < end; ++row) column.set<double>(row, static_cast<float>(column.get<double>(row)));
}

void decode_hex(const Field& field, size_t index, size_t begin, Batch& batch) {
  Column& column = batch.columns[index];
  const Column digits = column;
  column.heap().resize(digits.bytes(0, begin).size());
  for (size_t row = begin; row < batch.rows; ++row) {
    const auto bytes = from_hex(digits.bytes(row));
    column.set_bytes(row, bytes.value_or(""));
    if (bytes) continue;
    batch.faults.push_back({row, field.name, "the value is not hexadecimal, though the column's comment says so"});
    column.mask(row);
  }
}

class TableReader : public Reader {
 public:
  TableReader(const Endpoint& endpoint, const SessionContext& context) : session_(endpoint, context) {}

  void start(const Scan& scan, const Split& split) override {
    Names columns;
    fields_ = &scan.fields;
    for (const Field& field : scan.fields) {
      const std::string name = session_.syntax().name(field.name);
      const bool is_float = field.type.kind == Kind::float32;
      // Some releases print a FLOAT with too few digits. Wrapping a query, though, would lose its order.
      columns.push_back(is_float && scan.query.empty() ? "CAST(" + name + " AS DOUBLE)" : name);
    }
    session_.expect_steady_rows(false);
    const auto wire = session_.connection().start_rows(select_sql(session_.syntax(), scan, columns, split));
    decoder_.emplace(wire, scan.fields, false, 0);
  }

  bool read(Batch& batch) override {
    const size_t first_row = batch.rows;
    const bool more = decoder_->read(session_.connection(), batch);
    session_.expect_steady_rows(true);
    for (size_t i = 0; i < fields_->size(); ++i) {
      const Field& field = (*fields_)[i];
      if (field.type.kind == Kind::float32) round_to_floats(batch.columns[i], first_row, batch.rows);
      if (field.type.kind == Kind::binary && !is_varbinary(field)) decode_hex(field, i, first_row, batch);
    }
    return more;
  }

 private:
  Session session_;
  std::optional<mysql::RowDecoder> decoder_;
  const Schema* fields_ = nullptr;
};

class WarehouseSource : public WithCatalog<Source> {
 public:
  using WithCatalog::WithCatalog;

  Schema describe_query(const std::string& query) override {
    mysql::Connection& connection = session_.connection();
    Schema fields;
    for (const MYSQL_FIELD& column :
         connection.start_rows("SELECT * FROM " + parenthesise(bare_query(query)) + " AS q LIMIT 0")) {
      fields.push_back(field_from_result(column, session_.product()));
    }
    const auto waiting = connection.wait();
    while (connection.next_row()) {
    }
    return fields;
  }

  void check(const Scan& scan) override { session_.query(trial_sql(session_.syntax(), scan)); }

  [[nodiscard]] bool has_snapshots() const override { return false; }

  std::optional<std::string> now(Kind /*kind*/) override { return session_.value("SELECT NOW()"); }

  std::vector<Split> plan(const Scan& scan, const SplitRequest& request) override {
    const Table& table = scan.table;
    Names key = usable_prefix(table, request.key.empty() ? table.indexed : request.key, [](const Field& field) {
      const Kind kind = field.type.kind;
      return kind == Kind::integer || kind == Kind::decimal || has_date(kind) ||
             (kind == Kind::text && field.type.length != 0);
    });
    if (key.empty() && !request.key.empty()) {
      context_.notice(fmt::format("{} cannot be cut into ranges of {}, so it is read in one piece",
                                  table.name.display(), request.key.front()));
    }
    if (key.empty() || request.count < 2 || (request.stable && table.key.empty())) return {Split{}};
    key.resize(1);
    const Bounds bounds = bisect(session_, table, key, request.count, {}).bounds;
    return splits_between(table, key, ranges_overlap(session_, table, key, bounds) ? Bounds() : bounds);
  }

  std::vector<std::unique_ptr<Reader>> open_readers(std::span<const Scan* const> /*scans*/, size_t count,
                                                    Consistency consistency) override {
    return open_up_to(
        consistency == Consistency::snapshot ? 1 : count, context_.notice,
        [this]() -> std::unique_ptr<Reader> { return std::make_unique<TableReader>(endpoint_, context_); });
  }
};

}  // namespace

std::unique_ptr<Source> open_source(const Endpoint& endpoint, const SessionContext& context) {
  return std::make_unique<WarehouseSource>(endpoint, context);
}

}  // namespace penstock::streamload
