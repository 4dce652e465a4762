#include "connectors/duckdb/lent_rows.h"

#include <fmt/format.h>
#include <map>
#include <mutex>
#include <numeric>
#include <random>

#include "connectors/duckdb/bridge.h"
#include "connectors/duckdb/types.h"
#include "core/error.h"
#include "core/strings.h"

namespace penstock::duckdb {
namespace {

constexpr const char* kFunction = "_penstock_lent_rows";

struct Lenders {
  std::mutex mutex;
  std::map<int64_t, LentRows*> by_token;
};

Lenders& lenders() {
  static Lenders all;
  return all;
}

// Users' SQL can call the function too, so it must not be able to guess what other threads are lending.
int64_t random_token() {
  std::random_device source;
  return std::uniform_int_distribution<int64_t>()(source);
}

}  // namespace

struct LentRows::Scan {
  static void start(c::InitInfo* info) {
    const c::Library& duck = c::library();
    const auto& rows = *static_cast<const LentRows*>(duck.init_bind_data(info));
    auto* scan = new Scan{.fields = rows.fields_, .next_batch = rows.start_pass_()};
    duck.init_set_data(info, scan, [](void* ended) { delete static_cast<Scan*>(ended); });
    for (size_t i = 0; i < duck.init_column_count(info); ++i) scan->columns.push_back(duck.init_column_index(info, i));
  }

  static void go_on(c::ScanInfo* info, c::Chunk* chunk) {
    try {
      static_cast<Scan*>(c::library().scan_init_data(info))->fill(chunk);
    } catch (const std::exception& error) {
      c::library().scan_set_error(info, error.what());
    }
  }

  // A chunk that stays empty ends the scan.
  void fill(c::Chunk* chunk) {
    const c::Library& duck = c::library();
    while (batch == nullptr || taken == batch->rows) {
      taken = 0;
      batch = next_batch();
      if (batch == nullptr) return;
    }
    const size_t count = std::min(batch->rows - taken, c::kChunkRows);
    for (size_t i = 0; i < columns.size(); ++i) {
      c::Vector* vector = duck.chunk_vector(chunk, i);
      if (columns[i] < fields.size()) {
        export_rows(fields[columns[i]].type, batch->columns[columns[i]], taken, taken + count, vector);
      } else {
        std::ranges::iota(std::span(static_cast<size_t*>(duck.vector_data(vector)), count), position);
      }
    }
    duck.chunk_set_size(chunk, count);
    taken += count;
    position += count;
  }

  const Schema& fields;
  Pass next_batch;
  std::vector<size_t> columns;  // that the statement needs; the one after the fields is the position
  const Batch* batch = nullptr;
  size_t taken = 0, position = 0;
};

LentRows::LentRows(Schema fields, std::function<Pass()> start_pass)
    : fields_(std::move(fields)), start_pass_(std::move(start_pass)), token_(random_token()) {
  const std::scoped_lock lock(lenders().mutex);
  lenders().by_token.emplace(token_, this);
}

LentRows::~LentRows() {
  const std::scoped_lock lock(lenders().mutex);
  lenders().by_token.erase(token_);
}

void LentRows::bind(c::BindInfo* info) {
  const c::Library& duck = c::library();
  const auto argument = [&](size_t index) {
    return duck.get_int64(c::Owned<c::Value>(duck.bind_parameter(info, index)).get());
  };
  const std::scoped_lock lock(lenders().mutex);
  const auto found = lenders().by_token.find(argument(0));
  if (found == lenders().by_token.end()) return duck.bind_set_error(info, "this function is for Penstock's own use");
  const Schema& fields = found->second->fields_;
  for (size_t i = 0; i < fields.size(); ++i)
    duck.bind_add_column(info, fmt::format("c{}", i).c_str(), bridge_type(fields[i].type).get());
  duck.bind_add_column(info, "place", bridge_type(Type::integer(64)).get());
  duck.bind_set_rows(info, argument(1), false);
  duck.bind_set_data(info, found->second, nullptr);
}

void LentRows::define_function(c::Connection* connection) {
  const c::Library& duck = c::library();
  const c::Owned<c::TableFunction> function(duck.create_table_function());
  const c::Owned<c::Type> number = bridge_type(Type::integer(64));
  duck.set_name(function.get(), kFunction);
  duck.add_parameter(function.get(), number.get());  // the token
  duck.add_parameter(function.get(), number.get());  // the rows to expect
  duck.set_bind(function.get(), bind);
  duck.set_init(function.get(), Scan::start);
  duck.set_scan(function.get(), Scan::go_on);
  duck.set_projects(function.get(), true);
  if (duck.register_table_function(connection, function.get()) != c::kSuccess)
    throw Error(ErrorKind::failed, "DuckDB refused a table function");
}

std::string LentRows::select(size_t expected_rows, const std::string& position) const {
  Names columns;
  for (size_t i = 0; i < fields_.size(); ++i)
    columns.push_back(from_bridge(fields_[i], fmt::format("lent.c{}", i)) + " AS " + enclose(fields_[i].name, '"'));
  if (!position.empty()) columns.push_back("lent.place AS " + enclose(position, '"'));
  return fmt::format("SELECT {} FROM system.main.{}({}, {}) AS lent", join(columns), kFunction, token_, expected_rows);
}

}  // namespace penstock::duckdb
