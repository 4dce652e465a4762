#include "connectors/mysql/row_encoder.h"

#include <fmt/format.h>
#include <algorithm>
#include <charconv>

#include "connectors/mysql/json_numbers.h"
#include "connectors/mysql/types.h"
#include "core/error.h"
#include "core/escape.h"
#include "core/number_text.h"
#include "core/strings.h"
#include "core/time_text.h"
#include "core/value_text.h"

namespace penstock::mysql {
namespace {

using Cell = RowEncoder::Cell;
using Form = Cell::Form;

char* print_integer(char* out, const Cell& /*cell*/, const Column& column, size_t row) {
  return write_integer(out, column.get<int64_t>(row));
}

// As text, "0" would be the year 2000.
char* print_year(char* out, const Cell& /*cell*/, const Column& column, size_t row) {
  return fmt::format_to(out, "{:04}", column.get<int64_t>(row));
}

// A FLOAT goes with the digits of a double: the server reads it as one, and FLT_MAX's shortest form is out of range.
char* print_double(char* out, const Cell& /*cell*/, const Column& column, size_t row) {
  return std::to_chars(out, out + kMaxNumberText, column.get<double>(row), std::chars_format::scientific).ptr;
}

char* print_decimal(char* out, const Cell& cell, const Column& column, size_t row) {
  return write_decimal(out, column.get<Int128>(row), cell.field->type.scale);
}

// It has passed the check for its column, so all that can make it long is zeros at the end.
char* print_number(char* out, const Cell& /*cell*/, const Column& column, size_t row) {
  return store_bytes(out, column.bytes(row).substr(0, kMaxTimeText));
}

char* print_date(char* out, const Cell& /*cell*/, const Column& column, size_t row) {
  return write_civil_date(out, split_date(column.get<int64_t>(row)));
}

char* print_date_time(char* out, const Cell& cell, const Column& column, size_t row) {
  const auto value = column.get<int64_t>(row);
  const CivilTime time = split_timestamp(is_invalid_date(value) ? value : value + cell.zone_offset);
  out = write_civil_date(out, time.date);
  *out++ = ' ';
  return write_clock(out, time.micros_of_day);
}

char* print_duration(char* out, const Cell& /*cell*/, const Column& column, size_t row) {
  return write_clock(out, column.get<int64_t>(row));
}

char* print_uuid(char* out, const Cell& cell, const Column& column, size_t row) {
  return store_bytes(out, value_string(cell.field->type, column, row));
}

Cell cell_for(const Field& field) {
  const bool wide = field.type.kind == Kind::decimal;
  if (is_bit(field)) return {Form::bits, wide ? print_decimal : print_integer};
  switch (field.type.kind) {
    case Kind::integer:
      return {Form::integer, field.limits.year ? print_year : print_integer};
    case Kind::float32:
    case Kind::float64:
      return {Form::floating, print_double};
    case Kind::decimal:
      return {Form::number, print_decimal};
    case Kind::number:
      return {Form::number, print_number};
    case Kind::date:
      return {Form::quoted, print_date};
    case Kind::timestamp:
    case Kind::instant:
      return {Form::quoted, print_date_time};
    case Kind::duration:
      return {Form::quoted, print_duration};
    case Kind::uuid:
      return {Form::quoted, print_uuid};
    case Kind::binary:
    case Kind::vector:
      return {Form::binary};
    default:
      return {Form::text};
  }
}

std::string parameter_type(Form form) {
  constexpr char kUnsigned = '\x80';
  const auto code = [](enum_field_types type, char flags = 0) { return std::string{static_cast<char>(type), flags}; };
  switch (form) {
    case Form::integer:
      return code(MYSQL_TYPE_LONGLONG);
    case Form::bits:
      return code(MYSQL_TYPE_LONGLONG, kUnsigned);
    case Form::floating:
      return code(MYSQL_TYPE_DOUBLE);
    case Form::binary:
      return code(MYSQL_TYPE_LONG_BLOB);
    default:
      return code(MYSQL_TYPE_VAR_STRING);
  }
}

// The text to send for a value, which lasts until the next call.
std::string_view text_of(const Cell& cell, const Column& column, size_t row) {
  const std::string_view value = column.bytes(row);
  if (!cell.respells_json) return value;
  thread_local std::string respelled;
  respelled.clear();
  try {
    append_respelled_json(value, respelled);
  } catch (Error& error) {
    throw error.column(cell.field->name);
  }
  return respelled;
}

void append_counted(std::string_view value, Buffer& out) {
  char* next = out.room(value.size() + 9);
  if (value.size() < 0xFB) {
    next = store(next, static_cast<uint8_t>(value.size()));
  } else {
    next = store<uint64_t>(store<uint8_t>(next, 0xFE), value.size());
  }
  out.end_at(store_bytes(next, value));
}

}  // namespace

RowEncoder::RowEncoder(const Schema& fields, const Syntax& syntax, std::optional<int64_t> zone_offset,
                       bool misreads_json)
    : syntax_(syntax), zoned_(zone_offset.has_value()) {
  for (const Field& field : fields) {
    const Type& type = field.type;
    if (!type.labels.empty() && !type.is_set && !std::ranges::contains(type.labels, ""))
      enums_.push_back(cells_.size());
    Cell& cell = cells_.emplace_back(cell_for(field));
    cell.field = &field;
    cell.respells_json = misreads_json && field.limits.json_as_doubles;
    if (type.kind == Kind::instant) cell.zone_offset = zone_offset.value_or(0);
    parameter_types_ += parameter_type(cell.form);
  }
}

void RowEncoder::append_line(const Batch& batch, size_t row, Buffer& out) const {
  const Column* column = batch.columns.data();
  for (const Cell& cell : cells_) {
    if (column->is_null(row)) {
      out.append("\\N");
    } else if (cell.print != nullptr) {
      out.end_at(cell.print(out.room(kMaxTimeText), cell, *column, row));
    } else if (cell.form == Form::text) {
      append_tab_escaped(text_of(cell, *column, row), out);
    } else {
      append_hex(column->bytes(row), out);
    }
    out.push('\t');
    ++column;
  }
  out.data()[out.size() - 1] = '\n';
}

std::string RowEncoder::load_clauses() const {
  Names columns, conversions;
  bool all_utf8 = true;
  for (const Cell& cell : cells_) {
    const std::string name = syntax_.name(cell.field->name);
    const std::string variable = fmt::format("@v{}", columns.size());
    const bool converted = cell.form == Form::binary || cell.form == Form::bits;
    columns.push_back(converted ? variable : name);
    if (cell.form == Form::binary) conversions.push_back(fmt::format("{} = UNHEX({})", name, variable));
    if (cell.form == Form::bits) conversions.push_back(fmt::format("{} = CAST({} AS UNSIGNED)", name, variable));
    if (cell.form == Form::text || cell.field->type.kind == Kind::uuid)
      all_utf8 &= cell.field->native.charset == "utf8mb4";
  }
  // The server splits binary input faster, and it is right when no column needs converting.
  return fmt::format("CHARACTER SET {} ({}){}{}", all_utf8 ? "binary" : "utf8mb4", join(columns),
                     conversions.empty() ? "" : " SET ", join(conversions));
}

void RowEncoder::append_parameters(const Batch& batch, size_t row, size_t first, Buffer& values,
                                   char* null_bitmap) const {
  for (size_t i = 0; i < cells_.size(); ++i) {
    const Cell& cell = cells_[i];
    const Column& column = batch.columns[i];
    if (column.is_null(row)) {
      null_bitmap[(first + i) / 8] |= static_cast<char>(1 << (first + i) % 8);
    } else if (cell.form <= Form::floating) {
      const auto word =
          column.layout() == Layout::wide ? static_cast<int64_t>(column.get<Int128>(row)) : column.get<int64_t>(row);
      values.end_at(store(values.room(sizeof word), word));
    } else if (cell.print != nullptr) {
      char* size = values.room(kMaxTimeText + 1);
      char* end = cell.print(size + 1, cell, column, row);
      *size = static_cast<char>(end - size - 1);
      values.end_at(end);
    } else {
      append_counted(text_of(cell, column, row), values);
    }
  }
}

void RowEncoder::append_literal(const Batch& batch, size_t index, size_t row, Buffer& out) const {
  const Cell& cell = cells_[index];
  const Column& column = batch.columns[index];
  if (column.is_null(row)) {
    out.append("NULL");
  } else if (cell.form == Form::text) {
    out.append(syntax_.text(text_of(cell, column, row)));
  } else if (cell.form == Form::binary) {
    out.append("X'");
    append_hex(column.bytes(row), out);
    out.push('\'');
  } else if (cell.field->type.kind == Kind::instant && !zoned_ && !is_invalid_date(column.get<int64_t>(row))) {
    out.append("FROM_UNIXTIME(");
    out.end_at(write_decimal(out.room(kMaxNumberText), column.get<int64_t>(row) - kUnixEpochDays * kMicrosPerDay, 6));
    out.push(')');
  } else {
    if (cell.form == Form::quoted) out.push('\'');
    out.end_at(cell.print(out.room(kMaxTimeText), cell, column, row));
    if (cell.form == Form::quoted) out.push('\'');
  }
}

size_t RowEncoder::count_invalid_enums(const Batch& batch, size_t row) const {
  return std::ranges::count_if(
      enums_, [&](size_t i) { return !batch.columns[i].is_null(row) && batch.columns[i].bytes(row).empty(); });
}

}  // namespace penstock::mysql
