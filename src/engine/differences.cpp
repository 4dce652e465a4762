#include "engine/differences.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/row_bytes.h"
#include "core/strings.h"
#include "core/value_text.h"
#include "engine/row_hash.h"
#include "engine/table_writer.h"

namespace penstock {
namespace {

constexpr size_t kHeader = 1 + sizeof(uint64_t);  // a record's side and row hash come before its row

uint64_t hash_of(std::string_view record) { return load<uint64_t>(&record[1]); }

}  // namespace

Differences::Differences(const Binding& binding, Repeats repeats)
    : binding_(binding),
      repeats_(repeats),
      shape_{.fields = binding.plan.fields, .key = binding.plan.key},
      all_columns_(first_columns(shape_.fields.size())) {
  for (const std::string& name : shape_.key) key_columns_.push_back(require_field(shape_.fields, name, "the row"));
  if (shape_.key.empty()) shape_.key = names_of(shape_.fields);  // for display
}

void Differences::add(Side side, const Batch& rows, size_t row, uint64_t row_hash) {
  const std::scoped_lock lock(mutex_);
  key_.clear();
  pack_row(rows, key_columns_, row, key_);
  if (key_columns_.empty()) key_.end_at(store(key_.room(sizeof row_hash), row_hash));
  value_.clear();
  value_.end_at(store(store(value_.room(kHeader), side), row_hash));
  pack_row(rows, all_columns_, row, value_);
  rows_.add(key_.view(), value_.view());
}

void Differences::for_each(const std::function<void(Kind, std::string_view, std::string_view)>& visit) {
  std::vector<std::string_view> expected, found;
  rows_.for_each_key([&](std::span<const Partitions::Record> records) {
    expected.clear();
    found.clear();
    for (const Partitions::Record& record : records)
      (load<Side>(record.value.data()) == Side::expected ? expected : found).push_back(record.value);
    if (!key_columns_.empty() && expected.size() > 1) {
      const auto is_there = [&](std::string_view row) {
        return !found.empty() && hash_of(row) == hash_of(found.front());
      };
      const auto there = std::ranges::find_if(expected, is_there);
      if (repeats_ != Repeats::last_wins)
        std::iter_swap(there == expected.end() ? expected.begin() : there, expected.rbegin());
      for (size_t i = 0; repeats_ == Repeats::fail && i + 1 < expected.size(); ++i)
        visit(Kind::unwritable, expected[i].substr(kHeader), {});
      expected = {expected.back()};
    }
    for (size_t i = 0; i < std::max(expected.size(), found.size()); ++i) {
      if (i >= found.size()) {
        visit(Kind::missing, expected[i].substr(kHeader), {});
      } else if (i >= expected.size()) {
        visit(Kind::extra, {}, found[i].substr(kHeader));
      } else if (hash_of(expected[i]) != hash_of(found[i])) {
        visit(Kind::changed, expected[i].substr(kHeader), found[i].substr(kHeader));
      }
    }
  });
}

Batch Differences::unpacked(std::string_view row) const {
  Batch batch;
  batch.reset(shape_.fields, {});
  unpack_row(row, all_columns_, batch.rows++, batch);
  return batch;
}

std::string Differences::changes(const Batch& expected, const Batch& found) const {
  Names columns;
  for (const size_t i : all_columns_) {
    const Field& field = shape_.fields[i];
    uint64_t wanted = 0, actual = 0;
    hash_column(field.type, expected.columns[i], {&wanted, 1});
    hash_column(field.type, found.columns[i], {&actual, 1});
    if (wanted == actual) continue;
    columns.push_back(fmt::format("{} is {}, not {}", field.name, display_value(field.type, found.columns[i], 0),
                                  display_value(field.type, expected.columns[i], 0)));
  }
  return join(columns, "; ");
}

void Differences::list(Comparison& result, size_t most) {
  for_each([&](Kind kind, std::string_view expected, std::string_view found) {
    int64_t* const counts[] = {&result.missing, &result.extra, &result.changed, &result.unwritable};
    if (static_cast<size_t>(++*counts[static_cast<size_t>(kind)]) > most) return;
    const Batch row = unpacked(kind == Kind::extra ? found : expected);
    const std::string detail = kind == Kind::unwritable ? "another row has this key" : "";
    result.listed.push_back(
        {kind, key_text(shape_, row, 0), kind == Kind::changed ? changes(row, unpacked(found)) : detail});
  });
}

void Differences::delete_extra(Sink& sink) {
  constexpr size_t kKeysPerStatement = 200;
  Schema key;
  for (const size_t column : key_columns_) key.push_back(shape_.fields[column]);
  std::vector<Names> values;
  const auto send = [&] { sink.remove(binding_.plan.table, key, std::exchange(values, {})); };
  for_each([&](Kind kind, std::string_view /*expected*/, std::string_view found) {
    if (kind != Kind::extra) return;
    const Batch row = unpacked(found);
    Names& texts = values.emplace_back();
    for (const size_t column : key_columns_) {
      if (row.columns[column].is_null(0))
        throw Error(ErrorKind::failed, "an extra row has NULL in its key, so it cannot be singled out")
            .hint("delete it yourself");
      texts.push_back(value_string(shape_.fields[column].type, row.columns[column], 0));
    }
    if (values.size() == kKeysPerStatement) send();
  });
  if (!values.empty()) send();
}

// Deletes go first: an extra row may hold a unique value that a missing one needs.
void Differences::repair(Run& run, Output& output, const VerifyOptions& options, Comparison& result) {
  Sink& sink = output.sink();
  const bool deletes = options.delete_extra && result.extra > 0;
  if (key_columns_.empty() && result.extra > 0) {
    // Without a key a changed row shows as one missing and one extra, and adding the first would double it.
    throw Error(ErrorKind::failed, "the target has no key by which to repair its rows")
        .hint("run the pipeline with mode replace");
  }
  if (deletes && result.unwritable > 0) {
    throw Error(ErrorKind::failed, "some rows cannot be written, and their older versions would be deleted as extra")
        .hint("mend the rows that verify lists as unwritable, or leave out --delete-extra");
  }
  sink.begin();
  if (deletes) delete_extra(sink);
  TableWriter writer(run, sink, binding_, output.options().batch,
                     {.step = result.step, .table = result.table, .shape = binding_.written});
  constexpr BatchLimits kLimits = {.rows = 8192, .bytes = size_t{1} << 20};
  Batch batch;
  batch.reset(shape_.fields, kLimits);
  size_t bytes = 0;
  for_each([&](Kind kind, std::string_view expected, std::string_view /*found*/) {
    if (kind == Kind::extra || kind == Kind::unwritable) return;
    unpack_row(expected, all_columns_, batch.rows++, batch);
    bytes += expected.size();
    if (!batch.full(bytes)) return;
    writer.write(batch);
    batch.reset(shape_.fields, kLimits);
    bytes = 0;
  });
  writer.write(batch);
  writer.flush();
  sink.commit();
  result.repaired = writer.rows_written() + (deletes ? result.extra : 0);
}

}  // namespace penstock
