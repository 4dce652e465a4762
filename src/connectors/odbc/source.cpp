#include <fmt/format.h>
#include <algorithm>

#include "connectors/odbc/catalog.h"
#include "connectors/odbc/connector.h"
#include "connectors/odbc/reader.h"
#include "core/open_many.h"
#include "core/strings.h"
#include "sql/key_bounds.h"
#include "sql/select.h"

namespace penstock::odbc {
namespace {

// Whether a bound that the server has given as text can be given back to it as the same value.
bool is_ordered(const Field& field) {
  const Kind kind = field.type.kind;
  if (kind == Kind::text) return field.type.length != 0;
  return kind == Kind::integer || kind == Kind::decimal || kind == Kind::number || kind == Kind::date ||
         kind == Kind::timestamp;
}

class OdbcSource : public WithCatalog<Source> {
 public:
  using WithCatalog::WithCatalog;

  Schema describe_query(const std::string& query) override {
    return odbc::describe_query(connection_, bare_query(query));
  }

  void check(const Scan& scan) override {
    if (scan.query.empty() || !scan.filter.empty()) describe_query(trial_sql(connection_.syntax(), scan));
  }

  // Two sessions cannot share one.
  [[nodiscard]] bool has_snapshots() const override { return false; }

  std::optional<std::string> now(Kind kind) override {
    if (kind == Kind::instant) return std::nullopt;
    return connection_.value(std::string(connection_.product().inquiries.clock));
  }

  std::vector<Split> plan(const Scan& scan, const SplitRequest& request) override {
    const Table& table = scan.table;
    Names key = usable_prefix(table, request.key, is_ordered);
    if (key.empty() && !request.key.empty()) {
      context_.notice(fmt::format("{} cannot be cut into ranges of {}, so that split key is not used",
                                  table.name.display(), join(request.key)));
    }
    if (key.empty()) key = usable_prefix(table, table.key, is_ordered);
    if (key.empty() || request.count < 2) return {Split{}};
    key.resize(1);
    Table sized = table;
    Field& field = sized.fields[require_field(table.fields, key.front(), "the table")];
    if (field.type.kind == Kind::number) field.type = Type::decimal(kMaxDecimalDigits, 0);  // as such keys usually are
    const bool is_indexed = std::ranges::contains(table.indexed, key.front());
    const size_t count = is_indexed ? request.count : std::min(request.count, std::max<size_t>(request.readers, 2));
    sized.rows = std::max<int64_t>(table.rows, 1000 * static_cast<int64_t>(count));  // its statistics may be stale
    Bounds bounds = bisect(connection_, sized, key, count, {}).bounds;
    if (ranges_overlap(connection_, table, key, bounds)) bounds.clear();
    return splits_between(table, key, bounds);
  }

  std::vector<std::unique_ptr<Reader>> open_readers(std::span<const Scan* const> /*scans*/, size_t count,
                                                    Consistency consistency) override {
    return open_up_to(consistency == Consistency::snapshot ? 1 : count, context_.notice,
                      [&] { return make_reader(endpoint_, context_, consistency); });
  }
};

}  // namespace

std::unique_ptr<Source> open_source(const Endpoint& endpoint, const SessionContext& context) {
  return std::make_unique<OdbcSource>(endpoint, context);
}

}  // namespace penstock::odbc
