#include "core/members.h"

#include <fmt/format.h>
#include <algorithm>

#include "core/cast.h"
#include "core/escape.h"
#include "core/nested_text.h"
#include "core/value_check.h"
#include "core/value_text.h"

namespace penstock {
namespace {

using Member = NestedText::Member;

bool same_members(const Field& from, const Field& to) {
  return from.nesting == to.nesting && from.type == to.type && from.limits.max_bytes == to.limits.max_bytes &&
         from.limits.interval_unit == to.limits.interval_unit &&
         from.limits.json_repeated_keys == to.limits.json_repeated_keys &&
         std::ranges::equal(from.members, to.members, same_members);
}

// Whether a database that parses the text of such a value may store another in its place, rather than refuse it.
bool may_change(const Field& field) {
  if (field.nesting != Nesting::none) return std::ranges::any_of(field.members, may_change);
  switch (field.type.kind) {
    case Kind::boolean:
    case Kind::integer:
    case Kind::binary:
    case Kind::uuid:
    case Kind::vector:
      return false;
    case Kind::number:
      return field.type.precision != 0;
    case Kind::text:
      return field.type.length != 0;
    default:
      return true;
  }
}

// One value at a time, in the type of a member.
class MemberValue {
 public:
  // Empty, or why the text is no value of the member.
  std::string read(const Field& member, std::string_view text) {
    std::string amount;
    if (member.native.name == "money") {
      amount = text;
      std::erase_if(amount, [](char c) { return c == '$' || c == ','; });
      text = amount;
    }
    value_.reset(layout_of(member.type.kind), 1);
    if (const char* problem = parser_for(member.type.kind)(member.type, text, value_, 0)) {
      value_.reset(Layout::bytes, 1);
      value_.set_bytes(0, text);
      return value_fault(Type::text(), value_, 0, problem, member).reason;
    }
    faults_.clear();
    check_column(Type::text(), value_, 1, member, faults_);
    return faults_.empty() ? "" : faults_.front().reason;
  }

  // Of the value last read.
  void append_json(const Type& type, Buffer& out) const { append_json_value(type, value_, 0, out); }

 private:
  Column value_;
  std::vector<Fault> faults_;
};

// Text that cannot be taken apart is left to the database, which refuses it.
std::string find_change(const Field& field, std::string_view text, MemberValue& value) {
  if (field.nesting == Nesting::none) return value.read(field, text);
  NestedText nested;
  const bool is_record = field.nesting == Nesting::record;
  if (field.nesting == Nesting::ranges) {
    nested.read_ranges(text);
  } else {
    is_record || field.nesting == Nesting::range ? nested.read_record(text) : nested.read_array(text);
  }
  for (size_t i = 0; i < nested.members().size() && (!is_record || i < field.members.size()); ++i) {
    const Field& member = field.members[is_record ? i : 0];
    if (!nested.members()[i] || !may_change(member)) continue;
    if (std::string reason = find_change(member, *nested.members()[i], value); !reason.empty()) return reason;
  }
  return {};
}

// "value 1.25 would be rounded (the column is numeric(2,1))" as said of the whole column.
Fault member_fault(size_t row, std::string_view reason, const Field& to) {
  return {row, to.name,
          fmt::format("the inner {} (the column is {})", reason.substr(0, reason.rfind(" (the column is")),
                      to.native.name)};
}

class Respelling {
 public:
  Respelling(const Type& from, const Column& in, const Field& to, Column& out, std::vector<Fault>& faults)
      : from_(from), in_(in), to_(to), out_(out), faults_(faults) {}

  void set(size_t row) {
    text_.clear();
    formatter_for(from_.kind)(from_, in_, row, text_);
    const size_t start = out_.heap_size();
    if (to_.nesting == Nesting::array) {
      append_postgres();
    } else if (auto fault = append_json(row)) {
      faults_.push_back(std::move(*fault));
      out_.heap().resize(start);
      return out_.set_null(row);
    }
    out_.end_bytes(row);
  }

 private:
  void append_postgres() {
    Buffer& out = out_.heap();
    const std::string_view text = text_.view();
    if (!text.ends_with(']') || !nested_.read_array(text) || nested_.has_inner_arrays()) return out.append(text);
    out.push('{');
    for (const Member& member : nested_.members()) {
      if (&member != nested_.members().data()) out.push(',');
      out.append(member ? "\"" : "NULL");
      for (const char c : member.value_or("")) {
        if (c == '"' || c == '\\') out.push('\\');
        out.push(c);
      }
      if (member) out.push('"');
    }
    out.push('}');
  }

  std::optional<Fault> append_json(size_t row) {
    const auto refuse = [&](std::string_view problem) { return value_fault(from_, in_, row, problem, to_); };
    if (!nested_.read_array(text_.view()) || nested_.has_inner_arrays()) return refuse("is not a flat array");
    const auto count = std::ssize(nested_.members());
    if (to_.limits.max_members != 0 && count > to_.limits.max_members)
      return refuse(fmt::format("has {} elements, more than {}", count, to_.limits.max_members));
    Buffer& out = out_.heap();
    out.push('[');
    for (const Member& member : nested_.members()) {
      if (!member) return refuse("has a NULL element");
      if (const std::string reason = value_.read(to_.members.front(), *member); !reason.empty())
        return member_fault(row, reason, to_);
      if (&member != nested_.members().data()) out.push(',');
      value_.append_json(to_.members.front().type, out);
    }
    out.push(']');
    return std::nullopt;
  }

  const Type& from_;
  const Column& in_;
  const Field& to_;
  Column& out_;
  std::vector<Fault>& faults_;
  Buffer text_;
  NestedText nested_;
  MemberValue value_;
};

}  // namespace

void append_json_value(const Type& type, const Column& column, size_t row, Buffer& out) {
  if (type.kind == Kind::text) return append_json_string(column.bytes(row), out);
  const bool is_bare = type.kind <= Kind::json || (type.kind == Kind::vector && type.element != Element::bit);
  is_bare ? formatter_for(type.kind)(type, column, row, out) : append_json_string(file_text(type, column, row), out);
}

bool is_list_of_floats(const Field& field) {
  if (field.nesting != Nesting::list) return false;
  const Kind kind = field.members.front().type.kind;
  return kind == Kind::float32 || kind == Kind::float64;
}

bool respells_arrays(const Field& from, const Field& to) {
  return to.nesting == Nesting::json_array ||
         (to.nesting == Nesting::array && from.nesting != Nesting::array && from.type.kind != Kind::binary);
}

void respell_arrays(const Type& from, const Column& in, size_t rows, const Field& to, Column& out,
                    std::vector<Fault>& faults) {
  Respelling respelling(from, in, to, out, faults);
  for (size_t row = 0; row < rows; ++row) in.is_null(row) ? out.set_null(row) : respelling.set(row);
}

void check_members(const Field& from, const Column& column, size_t rows, const Field& to, std::vector<Fault>& faults) {
  if (to.nesting == Nesting::none || to.nesting == Nesting::json_array || !may_change(to) || same_members(from, to))
    return;
  MemberValue value;
  for (size_t row = 0; row < rows; ++row) {
    if (column.is_null(row)) continue;
    if (const std::string reason = find_change(to, column.bytes(row), value); !reason.empty())
      faults.push_back(member_fault(row, reason, to));
  }
}

}  // namespace penstock
