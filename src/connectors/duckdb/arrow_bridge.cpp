#include "connectors/duckdb/arrow_bridge.h"

#include <fmt/format.h>
#include <algorithm>
#include <bit>
#include <limits>
#include <ranges>

#include "core/calendar.h"
#include "core/value_text.h"

namespace penstock::duckdb {
namespace {

constexpr int64_t kUnixEpochMicros = kUnixEpochDays * kMicrosPerDay;

// One pair of strings, each after its length.
static_assert(std::endian::native == std::endian::little);
constexpr const char* kUuidMetadata = "\1\0\0\0\24\0\0\0ARROW:extension:name\12\0\0\0arrow.uuid";

// DuckDB's infinities are the greatest value and its negative.
template <typename Wire>
constexpr Wire kWireInfinity = std::numeric_limits<Wire>::max();

std::string format_of(const Type& type) {
  switch (type.kind) {
    case Kind::float32:
    case Kind::float64:
      return "g";
    case Kind::decimal:
      return fmt::format("d:{},{}", type.precision, type.scale);
    case Kind::number:
    case Kind::text:
    case Kind::json:
      return "U";
    case Kind::binary:
      return "Z";
    case Kind::uuid:
      return "w:16";
    case Kind::date:
      return "tdD";
    case Kind::time:
      return "ttu";
    case Kind::interval:
      return "+s";
    case Kind::vector:
      return "+L";
    case Kind::timestamp:
      return "tsu:";
    case Kind::instant:
      return "tsu:UTC";
    default:
      return "l";
  }
}

// An ArrowExport owns all that it lends.
template <typename Struct>
void mark_released(Struct* lent) {
  lent->release = nullptr;
}

struct Import {
  const Field& field;
  const ArrowArray& array;
  size_t begin, count;
  Column& column;
  size_t at;
  std::vector<Fault>& faults;

  template <typename T>
  void copy() const {
    for (size_t i = 0; i < count; ++i) column.set(at + i, value_at<T>(array, begin + i));
  }

  void bytes() const {
    const size_t shift = column.heap_size() - value_at<size_t>(array, begin);
    column.heap().append(bytes_at(array, begin, begin + count));
    for (size_t i = 1; i <= count; ++i) column.set<size_t>(at + i, value_at<size_t>(array, begin + i) + shift);
  }

  template <typename Wire>
  void shift_epoch(int64_t epoch) const {
    for (size_t i = 0; i < count; ++i) {
      const int64_t value = value_at<Wire>(array, begin + i);
      if (value == kWireInfinity<Wire> || value == -kWireInfinity<Wire>) [[unlikely]] {
        column.set(at + i, value > 0 ? kInfinity : kMinusInfinity);
      } else if (value >= kEarliestValid - epoch) [[likely]] {
        column.set(at + i, value + epoch);
      } else if (!is_null(array, begin + i)) {
        column.mask(at + i);
        faults.push_back({at + i, field.name, "the timestamp is more than 250,000 years ago"});
      }
    }
  }

  void intervals() const {
    for (size_t i = 0; i < count; ++i) {
      const auto part = [&](size_t child) { return value_at<int64_t>(*array.children[child], begin + i); };
      const Interval value{
          .micros = part(2), .days = static_cast<int32_t>(part(1)), .months = static_cast<int32_t>(part(0))};
      column.set(at + i, value);
    }
  }

  void vectors() const {
    const ArrowArray& floats = *array.children[0];
    for (size_t i = 0; i < count; ++i) {
      const auto first = value_at<size_t>(array, begin + i), end = value_at<size_t>(array, begin + i + 1);
      const char* packed = static_cast<const char*>(floats.buffers[1]) + (floats.offset + first) * sizeof(float);
      column.set_bytes(at + i, {packed, (end - first) * sizeof(float)});
      const auto is_missing = [&](size_t element) { return is_null(floats, element); };
      if (floats.null_count != 0 && std::ranges::any_of(std::views::iota(first, end), is_missing)) {
        column.mask(at + i);
        faults.push_back({at + i, field.name, "an element of the vector is NULL or out of range"});
      }
    }
  }

  void values() const {
    const Kind kind = field.type.kind;
    if (kind == Kind::vector) return vectors();
    if (kind == Kind::date) return shift_epoch<int32_t>(kUnixEpochDays);
    if (kind == Kind::timestamp || kind == Kind::instant) return shift_epoch<int64_t>(kUnixEpochMicros);
    if (kind == Kind::interval) return intervals();
    if (column.layout() == Layout::bytes) return bytes();
    column.layout() == Layout::wide ? copy<Int128>() : copy<int64_t>();
  }

  void nulls() const {
    const ArrowArray& holder = field.type.kind == Kind::interval ? *array.children[0] : array;
    if (holder.null_count == 0) return;
    for (size_t i = 0; i < count; ++i) {
      if (is_null(holder, begin + i)) column.mask(at + i);
    }
  }
};

}  // namespace

ArrowExport::ArrowExport(const Schema& fields, std::span<const Column* const> columns, size_t begin, size_t end)
    : begin_(begin), rows_(end - begin) {
  add_node(nullptr, "", "+s");
  for (size_t i = 0; i < fields.size(); ++i) add_column(fields[i], *columns[i]);
  for (Node& node : nodes_) link(node);
}

ArrowExport::Node& ArrowExport::add_node(Node* parent, std::string name, std::string format) {
  Node& node = nodes_.emplace_back();
  node.name = std::move(name);
  node.format = std::move(format);
  node.array.length = static_cast<int64_t>(rows_);
  if (node.format == "+s") node.buffer_count = 1;
  if (parent != nullptr) {
    parent->child_schemas.push_back(&node.schema);
    parent->child_arrays.push_back(&node.array);
  }
  return node;
}

void ArrowExport::set_null(Node& node, size_t index) const {
  if (node.validity.empty()) node.validity.assign((rows_ + 63) / 64 * 8, 0xff);
  node.validity[index / 8] &= ~(1U << index % 8);
  ++node.array.null_count;
}

template <typename Value, typename IsBad>
void ArrowExport::reject(Node& node, const Field& field, const Column& column, IsBad is_bad) {
  for (size_t row = begin_; row < begin_ + rows_; ++row) {
    if (!is_bad(column.get<Value>(row))) [[likely]] {
      continue;
    }
    set_null(node, row - begin_);
    faults_.push_back(
        {row, field.name, fmt::format("DuckDB cannot hold the value {}", display_value(field.type, column, row))});
  }
}

template <typename Wire>
void ArrowExport::shift_epoch(Node& node, const Field& field, const Column& column, int64_t epoch) {
  constexpr Wire kEnd = kWireInfinity<Wire>;
  const int64_t least = sizeof(Wire) == sizeof(int64_t) ? kEarliestValid : epoch - kEnd + 1;
  const auto fits = [&](int64_t value) { return value >= least && value < kEnd + epoch; };
  reject<int64_t>(node, field, column, [&](int64_t value) { return !fits(value) && !is_infinite(value); });
  node.converted.resize(rows_);
  char* out = reinterpret_cast<char*>(node.converted.data());
  node.buffers[1] = out;
  for (size_t row = begin_; row < begin_ + rows_; ++row) {
    const auto value = column.get<int64_t>(row);
    const Wire endless = value > 0 ? kEnd : -kEnd;
    out = store(out, fits(value) ? static_cast<Wire>(value - epoch) : endless);
  }
}

void ArrowExport::split_intervals(Node& node, const Column& column) {
  const auto add_part = [&](const char* name, auto member) {
    Node& part = add_node(&node, name, "l");
    for (size_t i = 0; i < rows_; ++i) part.converted.push_back(column.get<Interval>(begin_ + i).*member);
    part.buffers[1] = part.converted.data();
  };
  add_part("months", &Interval::months);
  add_part("days", &Interval::days);
  add_part("micros", &Interval::micros);
}

void ArrowExport::list_floats(Node& node, const Column& column) {
  const std::string_view packed = column.bytes(begin_, begin_ + rows_);
  for (size_t i = 0; i <= rows_; ++i)
    node.converted.push_back(static_cast<int64_t>(column.bytes(begin_, begin_ + i).size() / sizeof(float)));
  node.buffer_count = 2;
  node.buffers[1] = node.converted.data();
  Node& floats = add_node(&node, "item", "f");
  floats.buffers[1] = packed.data();
  floats.array.length = node.converted.back();
}

void ArrowExport::add_column(const Field& field, const Column& column) {
  Node& root = nodes_.front();
  Node& node = add_node(&root, fmt::format("c{}", root.child_arrays.size()), format_of(field.type));
  node.buffers[1] = static_cast<const char*>(column.raw_values()) + begin_ * (column.layout() == Layout::wide ? 16 : 8);
  if (column.layout() == Layout::bytes) {
    node.buffer_count = 3;
    node.buffers[2] = column.bytes(0, 0).data();
  }
  for (size_t i = 0; column.has_nulls() && i < rows_; ++i) {
    if (column.is_null(begin_ + i)) set_null(node, i);
  }
  switch (field.type.kind) {
    case Kind::decimal:
      return reject<Int128>(node, field, column, [](Int128 value) { return value == kDecimalNaN; });
    case Kind::uuid:
      node.metadata = kUuidMetadata;
      return;
    case Kind::date:
      return shift_epoch<int32_t>(node, field, column, kUnixEpochDays);
    case Kind::timestamp:
    case Kind::instant:
      return shift_epoch<int64_t>(node, field, column, kUnixEpochMicros);
    case Kind::interval:
      reject<Interval>(node, field, column, [](Interval value) { return is_infinite(value.micros); });
      return split_intervals(node, column);
    case Kind::vector:
      return list_floats(node, column);
    default:
      return;
  }
}

void ArrowExport::link(Node& node) const {
  node.buffers[0] = node.validity.empty() ? nullptr : node.validity.data();
  node.schema = {.format = node.format.c_str(),
                 .name = node.name.c_str(),
                 .metadata = node.metadata,
                 .flags = ARROW_FLAG_NULLABLE,
                 .n_children = std::ssize(node.child_schemas),
                 .children = node.child_schemas.data(),
                 .release = mark_released};
  node.array = {.length = node.array.length,
                .null_count = node.array.null_count,
                .n_buffers = node.buffer_count,
                .n_children = std::ssize(node.child_arrays),
                .buffers = node.buffers.data(),
                .children = node.child_arrays.data(),
                .release = mark_released};
}

ArrowArrayStream ArrowExport::stream() {
  sent_ = false;
  const auto get_schema = [](ArrowArrayStream* stream, ArrowSchema* out) {
    *out = static_cast<ArrowExport*>(stream->private_data)->nodes_.front().schema;
    return 0;
  };
  const auto get_next = [](ArrowArrayStream* stream, ArrowArray* out) {
    ArrowExport& self = *static_cast<ArrowExport*>(stream->private_data);
    *out = std::exchange(self.sent_, true) ? ArrowArray{} : self.nodes_.front().array;
    return 0;
  };
  return {.get_schema = get_schema,
          .get_next = get_next,
          .get_last_error = [](ArrowArrayStream*) -> const char* { return nullptr; },
          .release = mark_released,
          .private_data = this};
}

void import_rows(const Schema& fields, const ArrowArray& array, size_t begin, size_t end, Batch& batch) {
  for (size_t i = 0; i < fields.size(); ++i) {
    const Import column{fields[i], *array.children[i], begin, end - begin, batch.columns[i], batch.rows, batch.faults};
    column.values();
    column.nulls();
  }
  batch.rows += end - begin;
}

bool is_null(const ArrowArray& array, size_t row) {
  const auto* validity = static_cast<const uint8_t*>(array.buffers[0]);
  const size_t bit = array.offset + row;
  return validity != nullptr && (validity[bit / 8] >> bit % 8 & 1) == 0;
}

std::string_view bytes_at(const ArrowArray& array, size_t begin, size_t end) {
  const auto first = value_at<size_t>(array, begin);
  return {static_cast<const char*>(array.buffers[2]) + first, value_at<size_t>(array, end) - first};
}

}  // namespace penstock::duckdb
