#include "connectors/changes/schema_change.h"

#include <fmt/format.h>
#include <algorithm>

namespace penstock::changes {
namespace {

std::string type_name(const Field& field) {
  return field.native.name + (field.native.charset.empty() ? "" : " in " + field.native.charset);
}

bool keeps_integers(const Type& before, const Type& after) {
  if (after.bits == 0 || (after.is_unsigned && !before.is_unsigned)) return false;
  return after.bits >= before.bits + (after.is_unsigned == before.is_unsigned ? 0 : 1);
}

bool keeps_decimals(const Type& before, const Type& after) {
  if (after.bits != 0 || (after.kind != Kind::decimal && after.kind != Kind::number)) return false;
  if (after.precision == 0) return true;
  // A number is kept as its digits, so more zeros at its end make another value.
  const bool keeps_scale = after.kind == Kind::number ? after.scale == before.scale : after.scale >= before.scale;
  return before.precision != 0 && keeps_scale && after.precision - after.scale >= before.precision - before.scale;
}

bool keeps_labels(const Type& before, const Type& after) {
  if (before.labels.empty() || before.is_set != after.is_set) return false;
  // A set prints its members in the order of their labels.
  auto next = after.labels.begin();
  return std::ranges::all_of(before.labels, [&](const std::string& label) {
    next = std::find(after.is_set ? next : after.labels.begin(), after.labels.end(), label);
    return next != after.labels.end();
  });
}

int64_t longest(const Field& field) {
  if (!field.type.labels.empty()) {
    int64_t size = 0;
    for (const std::string& label : field.type.labels)
      size = field.type.is_set ? size + std::ssize(label) + 1 : std::max(size, std::ssize(label));
    return size;
  }
  if (field.type.length != 0) return field.type.length;
  return field.limits.max_bytes != 0 ? field.limits.max_bytes : INT64_MAX;
}

bool keeps_strings(const Field& before, const Field& after) {
  if (after.native.charset != before.native.charset && after.native.charset != "utf8mb4") return false;
  if (!after.type.labels.empty()) return keeps_labels(before.type, after.type);
  if (after.type.padded && !before.type.padded) return false;
  if (after.type.padded && after.type.kind == Kind::binary) return after.type.length == before.type.length;
  return longest(after) >= longest(before);
}

}  // namespace

Error cannot_follow(const TableName& table, const std::string& what, const std::string& hint) {
  return Error(ErrorKind::failed, what).table(table.display()).hint(hint);
}

Error unreadable_mark() {
  return Error(ErrorKind::failed, "the stream's position is damaged, or from a later version").hint(kCopyAgainHint);
}

Error table_gone(const TableName& table, const std::string& how) {
  return cannot_follow(table, fmt::format("the table was {} in the source", how),
                       fmt::format("if the inputs no longer match it, just run again; otherwise {}", kCopyAgainHint));
}

Error key_changed(const TableName& table) { return cannot_follow(table, "the primary key was changed in the source"); }

Error column_gone(const TableName& table, const std::string& column) {
  return cannot_follow(table, "the column was dropped or renamed in the source",
                       std::string("change the pipeline and the target to match, and ") + kCopyAgainHint)
      .column(column);
}

Error column_retyped(const TableName& table, const Field& before, const Field& after) {
  return cannot_follow(table,
                       fmt::format("the column was changed from {} to {} in the source, which may have changed its "
                                   "values without logging them",
                                   type_name(before), type_name(after)),
                       std::string("change the target to match, and ") + kCopyAgainHint)
      .column(after.name);
}

bool keeps_values(const Field& before, const Field& after) {
  const Type &from = before.type, &to = after.type;
  if (before.limits.year != after.limits.year) return false;
  if (from.bits != 0) return keeps_integers(from, to);
  if (from.kind == Kind::decimal || from.kind == Kind::number) return keeps_decimals(from, to);
  if (from.kind != to.kind) return false;
  if (from.kind == Kind::text || from.kind == Kind::binary) return keeps_strings(before, after);
  const bool rounds = after.limits.float_decimals >= 0 && after.limits.float_decimals != before.limits.float_decimals;
  return !rounds && to.scale >= from.scale && to.dimension == from.dimension && before.native.id == after.native.id &&
         before.limits.interval_unit == after.limits.interval_unit;
}

Error outgrown(const Followed& followed, const Field& wanted, const Field& logged, const std::vector<Table>& today) {
  for (const Table& table : today) {
    const auto now = find_field(table.fields, wanted.name);
    if (now && type_name(table.fields[*now]) != type_name(wanted)) {
      return Error(ErrorKind::transient, "the column has become " + type_name(table.fields[*now]))
          .table(followed.table.name.display())
          .column(wanted.name);
    }
  }
  return column_retyped(followed.table.name, logged, wanted);
}

bool is_described(const Followed& followed, const std::string& column) {
  return find_field(followed.table.fields, column).has_value();
}

}  // namespace penstock::changes
