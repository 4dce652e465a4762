#pragma once

#include <span>
#include <vector>

#include "connectors/duckdb/library.h"
#include "core/batch.h"

// Columns cross to DuckDB's vectors and back, each kind as one type: the nearest to how a Column stores it. So
// booleans, integers and durations are all BIGINT, and both floats are DOUBLE. types.h has the SQL for either end.
namespace penstock::duckdb {

c::Owned<c::Type> bridge_type(const Type& type);

// The values in rows [begin, end) that DuckDB cannot hold. They must not be exported.
std::vector<Fault> unfit_values(const Schema& fields, std::span<const Column* const> columns, size_t begin, size_t end);

// Fills the vector with rows [begin, end). It then points into the column for text and bytes.
void export_rows(const Type& type, const Column& column, size_t begin, size_t end, c::Vector* vector);

// Adds rows [begin, end) of a chunk with a vector for each of `fields` to the batch, which has room for them.
void import_rows(const Schema& fields, c::Chunk* chunk, size_t begin, size_t end, Batch& batch);

// The size of all the text and bytes in such a chunk.
size_t text_bytes(const Schema& fields, c::Chunk* chunk);

// The values of a vector.
class Values {
 public:
  explicit Values(c::Vector* vector)
      : data_(static_cast<const char*>(c::library().vector_data(vector))),
        validity_(c::library().vector_validity(vector)) {}

  [[nodiscard]] bool has_nulls() const { return validity_ != nullptr; }
  [[nodiscard]] bool is_null(size_t row) const { return has_nulls() && (validity_[row / 64] >> row % 64 & 1) == 0; }
  template <typename T>
  [[nodiscard]] const char* address(size_t row) const {
    return data_ + row * sizeof(T);
  }
  template <typename T>
  [[nodiscard]] T get(size_t row) const {
    return load<T>(address<T>(row));
  }
  [[nodiscard]] std::string_view bytes(size_t row) const;  // of a value that is not NULL

 private:
  const char* data_;
  const uint64_t* validity_;
};

}  // namespace penstock::duckdb
