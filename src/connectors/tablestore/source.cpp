#include <fmt/format.h>
#include <algorithm>
#include <unordered_map>

#include "connectors/tablestore/catalog.h"
#include "connectors/tablestore/connector.h"

namespace penstock::tablestore {
namespace {

constexpr size_t kSampleRows = 1000, kPageRows = 5000, kMostNamedColumns = 128;

class TableReader : public Reader {
 public:
  TableReader(const Endpoint& endpoint, const SessionContext& context) : service_(endpoint, context) {}

  void start(const Scan& scan, const Split& /*split*/) override {
    codecs_.clear();
    places_.clear();
    for (const Field& field : scan.fields) {
      places_.emplace(field.name, codecs_.size());
      codecs_.emplace_back(field);
    }
    wants_all_ = !scan.has_chosen_fields;
    // A row with none of the named columns would be left out, so one of the key is always among them.
    Names columns = names_of(scan.fields);
    if (!std::ranges::contains(columns, scan.table.key.front())) columns.push_back(scan.table.key.front());
    rows_.emplace(service_, scan.table, wants_all_ || columns.size() > kMostNamedColumns ? Names() : columns,
                  kPageRows);
  }

  bool read(Batch& batch) override {
    for (size_t bytes = 0; !batch.full(bytes); ++batch.rows) {
      const std::vector<Cell>* cells = rows_.value().next();
      if (cells == nullptr) return false;
      found_.assign(codecs_.size(), nullptr);
      for (const Cell& cell : *cells) {
        bytes += cell.payload.size();
        if (const auto place = places_.find(cell.name); place != places_.end()) {
          found_[place->second] = &cell;
        } else if (wants_all_) {
          throw Error(ErrorKind::failed,
                      fmt::format("a row has this attribute, which the table's first {} rows lack", kSampleRows))
              .column(std::string(cell.name))
              .hint("list the columns to read, with their types, under `fields`");
        }
      }
      for (size_t i = 0; i < codecs_.size(); ++i)
        found_[i] == nullptr ? batch.columns[i].set_null(batch.rows)
                             : codecs_[i].decode(*found_[i], batch.columns[i], batch.rows, batch.faults);
    }
    return true;
  }

 private:
  Service service_;
  std::optional<RangeScan> rows_;
  std::vector<CellCodec> codecs_;
  std::unordered_map<std::string_view, size_t> places_;  // the names are the scan's
  std::vector<const Cell*> found_;
  bool wants_all_ = false;
};

class TablestoreSource : public Browsing<Source> {
 public:
  using Browsing::Browsing;

  std::vector<Table> describe(std::span<const TableName> names) override {
    std::vector<Table> tables = Browsing::describe(names);
    for (Table& table : tables) add_sampled_attributes(table);
    return tables;
  }

  Schema describe_query(const std::string& /*query*/) override {
    throw Error(ErrorKind::invalid, "Tablestore is not read by a query");
  }
  void check(const Scan& scan) override {
    if (!scan.filter.empty())
      throw Error(ErrorKind::invalid, "Tablestore is read whole, without a filter").hint("use a filter step");
  }
  [[nodiscard]] bool has_snapshots() const override { return false; }
  std::vector<Split> plan(const Scan& /*scan*/, const SplitRequest& /*request*/) override { return {Split{}}; }

  std::vector<std::unique_ptr<Reader>> open_readers(std::span<const Scan* const> scans, size_t /*count*/,
                                                    Consistency /*consistency*/) override {
    for (const Scan* scan : scans) check(*scan);
    std::vector<std::unique_ptr<Reader>> readers;
    readers.push_back(std::make_unique<TableReader>(endpoint_, context_));
    return readers;
  }

 private:
  // An attribute whose values differ in type is text.
  void add_sampled_attributes(Table& table) {
    std::map<std::string, ValueType, std::less<>> types;
    RangeScan rows(service_, table, {}, kSampleRows);
    const std::vector<Cell>* cells = nullptr;
    for (size_t count = 0; count < kSampleRows && (cells = rows.next()) != nullptr; ++count) {
      for (const Cell& cell : *cells) {
        ValueType& type = types.emplace(cell.name, cell.type).first->second;
        if (type != cell.type) type = ValueType::string;
      }
    }
    for (const Field& field : table.fields) types.erase(field.name);
    for (const auto& [name, type] : types) table.fields.push_back(column_of(name, type, false));
  }
};

}  // namespace

std::unique_ptr<Source> open_source(const Endpoint& endpoint, const SessionContext& context) {
  return std::make_unique<TablestoreSource>(endpoint, context);
}

}  // namespace penstock::tablestore
