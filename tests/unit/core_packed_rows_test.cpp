#include <gtest/gtest.h>

#include <random>

#include "core/packed_rows.h"
#include "core/row_bytes.h"

namespace penstock {
namespace {

std::string row_by_row(const Batch& batch) {
  Buffer bytes;
  for (size_t row = 0; row < batch.rows; ++row) pack_row(batch, first_columns(batch.columns.size()), row, bytes);
  return std::string(bytes.view());
}

TEST(PackedRows, AnyMixOfValuesAndNullsComesBackTheSame) {
  const Schema fields = {{.type = Type::integer(64)}, {.type = Type::decimal(38, 0)}, {.type = Type::text()}};
  Batch sent, received;
  PackedRows packed;
  for (uint64_t seed = 1; seed <= 200; ++seed) {
    std::mt19937_64 random(seed);
    const size_t rows = random() % 40;
    sent.reset(fields, {.rows = rows});
    sent.rows = rows;
    for (Column& column : sent.columns) {
      const size_t nulls_in_four = random() % 5;
      for (size_t row = 0; row < rows; ++row) {
        const bool is_null = random() % 4 < nulls_in_four;
        if (is_null && random() % 2 == 0) {
          column.set_null(row);
          continue;
        }
        if (column.layout() == Layout::word) column.set(row, random());
        if (column.layout() == Layout::wide) column.set(row, std::array{random(), random()});
        if (column.layout() == Layout::bytes)
          column.set_bytes(row, std::string(random() % 3, static_cast<char>('0' + row)));
        if (is_null) column.mask(row);
      }
    }
    pack_rows(sent, packed);
    unpack_rows(packed, fields, received);
    ASSERT_EQ(row_by_row(received), row_by_row(sent)) << seed;
  }
}

}  // namespace
}  // namespace penstock
