#include <fmt/format.h>
#include <algorithm>
#include <ranges>

#include "connectors/milvus/catalog.h"
#include "connectors/milvus/connector.h"
#include "connectors/milvus/dynamic_fields.h"
#include "connectors/milvus/query.h"

namespace penstock::milvus {
namespace {

constexpr size_t kFirstPageRows = 256, kMostPageRows = 16'384;

// The query for the rows of a scan. Its first field is the key.
Query query_for(Connection& connection, const Endpoint& endpoint, const Collection& collection, const Scan& scan) {
  Query query{.expression = scan.filter, .fields = {&collection.key()}};
  for (const Field& wanted : scan.fields) {
    const FieldSchema* field = collection.find(wanted.name);
    if (field == nullptr) field = collection.find(kDynamicField);
    if (field == nullptr || std::ranges::contains(query.fields, field)) continue;
    require_supported(*field);
    query.fields.push_back(field);
  }
  if (std::string partition = choose_partition(connection, endpoint, collection); !partition.empty())
    query.partitions = {std::move(partition)};
  return query;
}

size_t row_of_last_key(const Batch& page) {
  const Column& keys = page.columns.front();
  const auto rows = std::views::iota(size_t{0}, page.rows);
  if (keys.layout() == Layout::bytes) return std::ranges::max(rows, {}, [&](size_t row) { return keys.bytes(row); });
  return std::ranges::max(rows, {}, [&](size_t row) { return keys.get<int64_t>(row); });
}

// Reads page after page, each of the keys above those of the one before.
class PageReader : public Reader {
 public:
  PageReader(Endpoint endpoint, const SessionContext& context, Consistency consistency)
      : endpoint_(std::move(endpoint)), connection_(endpoint_, context), consistency_(consistency) {}

  void start(const Scan& scan, const Split& /*split*/) override {
    scan_ = &scan;
    collection_ = require_collection(connection_, scan.table.name);
    is_loaded(connection_, collection_.name);
    dynamic_.emplace(collection_, scan.fields);
    query_ = query_for(connection_, endpoint_, collection_, scan);
    rows_counted_ = count_rows(connection_, collection_, query_);
    query_.limit = kFirstPageRows;
    page_ = {};
    next_row_ = 0;
    rows_read_ = 0;
  }

  bool read(Batch& batch) override {
    for (size_t bytes = 0; !batch.full(bytes);) {
      if (next_row_ == page_.rows && !turn_page()) return false;
      // Row by row only where dynamic fields have to be taken apart.
      const size_t count =
          std::min({page_.rows - next_row_, batch.capacity() - batch.rows, dynamic_->empty() ? size_t{32} : 1});
      for (size_t i = 0; i < scan_->fields.size(); ++i) {
        if (const Column* column = column_of(scan_->fields[i].name))
          batch.columns[i].copy_rows(batch.rows, *column, next_row_, next_row_ + count);
      }
      if (!dynamic_->empty()) dynamic_->unpack(column_of(kDynamicField)->bytes(next_row_), batch);
      bytes += page_.bytes(next_row_, next_row_ + count);
      batch.rows += count;
      next_row_ += count;
    }
    return true;
  }

 private:
  [[nodiscard]] const Column* column_of(const std::string& name) const {
    const auto field = std::ranges::find(query_.fields, name, &FieldSchema::name);
    return field == query_.fields.end() ? nullptr : &page_.columns[field - query_.fields.begin()];
  }

  // A page may be shorter or longer than was asked, so only an empty one is the end.
  bool turn_page() {
    Found found = fetch();
    page_ = std::move(found.rows);
    next_row_ = 0;
    if (page_.rows == 0) {
      compare_counts();
      return false;
    }
    if (query_.at_least == 0) query_.at_least = found.snapshot;
    rows_read_ += static_cast<int64_t>(page_.rows);
    const std::string above =
        collection_.key().name + " > " + key_literal(page_.columns.front(), row_of_last_key(page_));
    query_.expression = scan_->filter.empty() ? above : fmt::format("({}) and {}", scan_->filter, above);
    const size_t page_bytes = std::min(connection_.context().memory / 16, size_t{16} << 20);
    query_.limit = std::clamp<size_t>(page_bytes * page_.rows / page_.bytes(0, page_.rows), 1, kMostPageRows);
    return true;
  }

  Found fetch() {
    for (;; query_.limit /= 2) {
      try {
        return run_query(connection_, collection_, query_);
      } catch (const Error& error) {
        const bool is_too_large = error.parts().code == kTooLarge || error.parts().message.contains("exceed the limit");
        if (!is_too_large || query_.limit == 1) throw;
      }
    }
  }

  // A query shows one row of a key that is stored twice, but count(*) counts both.
  void compare_counts() {
    if (rows_read_ == rows_counted_) return;
    const int64_t now =
        count_rows(connection_, collection_, {.expression = scan_->filter, .partitions = query_.partitions});
    const std::string name = collection_.name.display();
    if (now != rows_counted_) {
      if (query_.at_least == 0)
        connection_.context().notice(name + " changed while it was read, and this server has no snapshots");
      return;
    }
    const std::string problem = fmt::format(
        "{} counts {} rows, but shows {}: probably some keys are stored more than once", name, now, rows_read_);
    if (consistency_ == Consistency::per_split) return connection_.context().notice(problem);
    throw Error(ErrorKind::failed, problem)
        .hint(
            "upsert those keys to leave one row each, or set consistency: per_split to take the rows that Milvus "
            "shows");
  }

  Endpoint endpoint_;
  Connection connection_;
  Consistency consistency_;
  const Scan* scan_ = nullptr;
  Collection collection_;
  std::optional<DynamicFields> dynamic_;
  Query query_;
  Batch page_;
  size_t next_row_ = 0;
  int64_t rows_counted_ = 0, rows_read_ = 0;
};

class MilvusSource : public WithCatalog<Source> {
 public:
  using WithCatalog::WithCatalog;

  Schema describe_query(const std::string& /*query*/) override {
    throw Error(ErrorKind::invalid, "Milvus runs no SQL")
        .hint("name a `collection`, and narrow it with `filter` and `fields`");
  }

  void check(const Scan& scan) override {
    const Collection collection = require_collection(connection_, scan.table.name);
    Query query = query_for(connection_, endpoint_, collection, scan);
    query.limit = 1;
    run_query(connection_, collection, query);
  }

  std::vector<Split> plan(const Scan& /*scan*/, const SplitRequest& /*request*/) override { return {Split{}}; }

  std::vector<std::unique_ptr<Reader>> open_readers(std::span<const Scan* const> /*scans*/, size_t /*count*/,
                                                    Consistency consistency) override {
    std::vector<std::unique_ptr<Reader>> readers;
    readers.push_back(std::make_unique<PageReader>(endpoint_, context_, consistency));
    return readers;
  }
};

}  // namespace

std::unique_ptr<Source> open_source(const Endpoint& endpoint, const SessionContext& context) {
  return std::make_unique<MilvusSource>(endpoint, context);
}

}  // namespace penstock::milvus
