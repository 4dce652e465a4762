#pragma once

#include <arrow-adbc/adbc.h>

#include <array>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "core/batch.h"

// Batches cross to DuckDB and back through the Arrow C data interface, each kind in one form: the one nearest to how
// a Column stores it. So booleans, integers and durations are all 64-bit integers, both floats are doubles, and an
// interval is a struct, as Arrow's own counts nanoseconds and would overflow. A vector is a list of floats.
// types.h has the SQL for either end.
namespace penstock::duckdb {

// A struct of the Arrow or ADBC C interface that is released when it goes.
template <typename Struct>
struct Owned : Struct {
  Owned() : Struct{} {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { reset(); }

  void reset() {
    if (this->release != nullptr) this->release(this);
    static_cast<Struct&>(*this) = {};
  }
};

// Rows [begin, end) of some columns as a stream of one Arrow array, with columns named c0, c1...
// It points into the columns wherever the layouts agree, so they must outlive its use.
class ArrowExport {
 public:
  ArrowExport(const Schema& fields, std::span<const Column* const> columns, size_t begin, size_t end);
  ArrowExport(const ArrowExport&) = delete;
  ArrowExport& operator=(const ArrowExport&) = delete;

  [[nodiscard]] ArrowArrayStream stream();
  // The values that DuckDB cannot hold. They cross as NULL.
  [[nodiscard]] const std::vector<Fault>& faults() const { return faults_; }

 private:
  struct Node {
    std::string name, format;
    const char* metadata = nullptr;
    std::array<const void*, 3> buffers{};
    int64_t buffer_count = 2;
    std::vector<uint8_t> validity;
    std::vector<int64_t> converted;
    std::vector<ArrowSchema*> child_schemas;
    std::vector<ArrowArray*> child_arrays;
    ArrowSchema schema{};
    ArrowArray array{};
  };

  Node& add_node(Node* parent, std::string name, std::string format);
  void add_column(const Field& field, const Column& column);
  void set_null(Node& node, size_t index) const;
  template <typename Value, typename IsBad>
  void reject(Node& node, const Field& field, const Column& column, IsBad is_bad);
  template <typename Wire>
  void shift_epoch(Node& node, const Field& field, const Column& column, int64_t epoch);
  void split_intervals(Node& node, const Column& column);
  void list_floats(Node& node, const Column& column);
  void link(Node& node) const;

  size_t begin_, rows_;
  std::deque<Node> nodes_;  // the first is the whole batch
  std::vector<Fault> faults_;
  bool sent_ = false;
};

// Adds rows [begin, end) of `array`, a struct with a child for each of `fields`, to the batch, which has room for them.
void import_rows(const Schema& fields, const ArrowArray& array, size_t begin, size_t end, Batch& batch);

bool is_null(const ArrowArray& array, size_t row);

template <typename T>
T value_at(const ArrowArray& array, size_t row) {
  return load<T>(static_cast<const char*>(array.buffers[1]) + (array.offset + row) * sizeof(T));
}

// The bytes of rows [begin, end) of a large string or binary array, end to end.
std::string_view bytes_at(const ArrowArray& array, size_t begin, size_t end);

}  // namespace penstock::duckdb
