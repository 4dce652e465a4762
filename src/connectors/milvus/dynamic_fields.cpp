#include "connectors/milvus/dynamic_fields.h"

#include <algorithm>

#include "connectors/files/json_record.h"
#include "core/error.h"
#include "core/escape.h"
#include "core/members.h"
#include "core/strings.h"
#include "core/value_text.h"

namespace penstock::milvus {
namespace {

using files::JsonMember;

// Valid until the thread's next call.
std::span<const JsonMember> members_of(std::string_view object) {
  thread_local files::JsonRecordParser parser;
  return object.empty() || object == "{}" ? std::span<const JsonMember>() : parser.members(object);
}

void start_member(std::string_view name, Buffer& out) {
  if (!out.view().ends_with('{')) out.push(',');
  append_json_string(name, out);
  out.push(':');
}

void append_member(const JsonMember& member, Buffer& out) {
  member.form == JsonMember::Form::string ? append_json_string(member.text, out) : out.append(member.text);
}

const char* set_value(const Type& type, const JsonMember& member, Column& column, size_t row) {
  if (type.kind == Kind::json) {
    append_member(member, column.heap());
    column.end_bytes(row);
  } else if (member.form == JsonMember::Form::null) {
    column.set_null(row);
  } else {
    const bool spells_bytes = type.kind == Kind::binary && member.text.starts_with("\\x");
    const auto bytes = spells_bytes ? from_hex(member.text.substr(2)) : std::nullopt;
    return parser_for(type.kind)(type, bytes ? *bytes : member.text, column, row);
  }
  return nullptr;
}

}  // namespace

DynamicFields::DynamicFields(const Collection& collection, const Schema& fields) {
  for (size_t column = 0; column < fields.size(); ++column) {
    if (collection.find(fields[column].name) != nullptr) continue;
    if (collection.find(kDynamicField) == nullptr)
      throw Error(ErrorKind::transient, "the collection has just lost this field").column(fields[column].name);
    fields_.push_back(fields[column]);
    columns_.push_back(column);
  }
}

void DynamicFields::pack(const Batch& batch, size_t row, Buffer& out) const {
  out.push('{');
  for (size_t i = 0; i < fields_.size(); ++i) {
    const Column& column = batch.columns[columns_[i]];
    if (column.is_null(row)) continue;
    start_member(fields_[i].name, out);
    append_json_value(fields_[i].type, column, row, out);
  }
  out.push('}');
}

void DynamicFields::add_others(std::string_view other, Buffer& out) const {
  out.resize(out.size() - 1);
  for (const JsonMember& member : members_of(other)) {
    if (std::ranges::contains(fields_, member.key, &Field::name)) continue;
    start_member(member.key, out);
    append_member(member, out);
  }
  out.push('}');
}

void DynamicFields::unpack(std::string_view object, Batch& batch) const {
  const std::span members = members_of(object);
  for (size_t i = 0; i < fields_.size(); ++i) {
    Column& column = batch.columns[columns_[i]];
    const auto member = std::ranges::find(members, fields_[i].name, &JsonMember::key);
    const char* problem = member == members.end() ? nullptr : set_value(fields_[i].type, *member, column, batch.rows);
    if (problem != nullptr) batch.faults.push_back({batch.rows, fields_[i].name, std::string("the value ") + problem});
    if (problem != nullptr || member == members.end()) column.set_null(batch.rows);
  }
}

}  // namespace penstock::milvus
