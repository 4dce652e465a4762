#include "connectors/duckdb/chunk_guard.h"

#include <fmt/format.h>
#include <algorithm>
#include <span>

#include "core/error.h"
#include "core/strings.h"

namespace penstock::duckdb {
namespace {

constexpr const char* kFunction = "_penstock_guard_chunk";

// The first argument is the limit, and the others are sizes.
void guard(c::ScanInfo* info, c::Chunk* arguments, c::Vector* result) {
  const c::Library& duck = c::library();
  const size_t rows = duck.chunk_size(arguments);
  const auto values = [&](c::Vector* vector) {
    return std::span(static_cast<size_t*>(duck.vector_data(vector)), rows);
  };
  size_t bytes = 0;
  for (size_t i = 1; i < duck.chunk_columns(arguments); ++i)
    bytes = std::ranges::fold_left(values(duck.chunk_vector(arguments, i)), bytes, std::plus());
  std::ranges::fill(values(result), 0);
  if (rows == 0 || bytes <= values(duck.chunk_vector(arguments, 0)).front()) return;
  duck.scalar_set_error(
      info, fmt::format("Out of Memory Error: {} neighbouring rows have {} MB of text", rows, bytes >> 20).c_str());
}

}  // namespace

void define_chunk_guard(c::Connection* connection) {
  const c::Library& duck = c::library();
  const c::Owned<c::ScalarFunction> function(duck.create_scalar_function());
  const c::Owned<c::Type> number(duck.create_type(c::TypeId::bigint));
  duck.scalar_set_name(function.get(), kFunction);
  duck.scalar_set_varargs(function.get(), number.get());
  duck.scalar_set_return_type(function.get(), number.get());
  duck.scalar_set_volatile(function.get());  // or it would be shown a dictionary's entries in place of the rows
  duck.scalar_set_function(function.get(), guard);
  if (duck.register_scalar_function(connection, function.get()) != c::kSuccess)
    throw Error(ErrorKind::failed, "DuckDB refused a function");
}

std::string chunk_guard(const Schema& fields, size_t most_bytes) {
  Names arguments = {std::to_string(most_bytes)};
  for (const Field& field : fields) {
    if (!is_listed(field.native.name, "VARCHAR JSON BLOB")) continue;
    arguments.push_back(fmt::format("coalesce({}({}), 0)", field.native.name == "BLOB" ? "octet_length" : "strlen",
                                    enclose(field.name, '"')));
  }
  return fmt::format("{}({})", kFunction, join(arguments));
}

}  // namespace penstock::duckdb
