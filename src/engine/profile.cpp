#include "engine/profile.h"

#include <fmt/format.h>
#include <algorithm>
#include <bit>

#include "core/number_text.h"
#include "core/row_bytes.h"
#include "core/strings.h"
#include "engine/mapping.h"
#include "engine/partitions.h"
#include "engine/pump.h"
#include "sql/column_types.h"

namespace penstock {
namespace {

// The extremes of one column whose values are bytes.
struct Extremes {
  size_t values = 0, bytes = 0, characters = 0;
  int64_t whole_digits = 0, fraction_digits = 0;
  bool all_finite = true;

  void add(Kind kind, std::string_view value) {
    ++values;
    bytes = std::max(bytes, value.size());
    if (kind == Kind::text && value.size() > characters) characters = std::max(characters, count_characters(value));
    if (kind != Kind::number) return;
    const auto numeral = Numeral::read(value);
    all_finite &= numeral.has_value();
    if (!numeral) return;
    whole_digits = std::max(whole_digits, numeral->span().above);
    fraction_digits = std::max(fraction_digits, std::ssize(numeral->fraction));
  }
};

// At least twice as much, so that tomorrow's rows fit too.
int64_t with_room(size_t size) { return static_cast<int64_t>(std::bit_ceil(std::max<size_t>(2 * size, 16))); }

void fit_string(Field& field, const Extremes& found) {
  const int64_t bytes = with_room(found.bytes);
  if (field.limits.max_bytes == 0 || bytes < field.limits.max_bytes) field.limits.max_bytes = bytes;
  const int64_t length = field.type.kind == Kind::text ? with_room(found.characters) : bytes;
  const bool is_string = field.type.kind == Kind::text || field.type.kind == Kind::binary;
  if (!is_string || (field.type.length != 0 && field.type.length <= length)) return;
  field.type.length = length;
  // An array or an address travels as text too, and keeps its own type where the target has it.
  const std::string& own = field.native.name;
  const std::string base = base_name(own);
  if (!own.contains('[') && (base.contains("char") || base.ends_with("text") || field.type.kind == Kind::binary))
    field.native.name.clear();
}

void fit_field(Field& field, const Extremes& found, const TypeTable& types) {
  constexpr int kSpareDigits = 3;
  if (found.values == 0 || field.type.kind == Kind::vector || field.type.padded || !field.type.labels.empty()) return;
  if (field.type.kind != Kind::number) return fit_string(field, found);
  if (field.type.precision == 0 && types.any_number.empty() && found.all_finite &&
      found.whole_digits + kSpareDigits + found.fraction_digits <= kMaxDecimalDigits) {
    field.type = Type::decimal(kMaxDecimalDigits, static_cast<int>(found.fraction_digits));
  }
}

class KeyCensus {
 public:
  KeyCensus(const Table& model, const Binding& binding, const Table& input) : shape_{.fields = input.fields} {
    for (const std::string& name : model.key) {
      const auto index = find_field(binding.plan.fields, name);
      if (!index) continue;
      columns_.push_back(binding.sources[*index]);
      shape_.key.push_back(input.fields[columns_.back()].name);
    }
  }

  void add(const Batch& batch) {
    for (size_t row = 0; row < batch.rows && !columns_.empty(); ++row) {
      if (std::ranges::any_of(columns_, [&](size_t column) { return batch.columns[column].is_null(row); })) {
        ++with_null_;
        continue;
      }
      packed_.clear();
      pack_row(batch, columns_, row, packed_);
      keys_.add(packed_.view(), {});
    }
  }

  void report(const Table& model, Profile& profile) {
    if (columns_.empty()) return;
    size_t repeats = 0;
    std::string example;
    keys_.for_each_key([&](std::span<const Partitions::Record> same) {
      repeats += same.size() - 1;
      if (same.size() == 1 || !example.empty()) return;
      Batch row;
      row.reset(shape_.fields, {});
      unpack_row(same.front().key, columns_, 0, row);
      example = key_text(shape_, row, 0);
    });
    profile.reasoning.push_back(repeats == 0 ? "Key: unique." : fmt::format("Key: not unique; repeats: {}.", repeats));
    if (repeats != 0) {
      profile.notices.push_back(
          fmt::format("the key ({}) is not unique: {} of {} rows repeat one, such as {}. The table holds one row for "
                      "each key; to keep them all, choose another `key` or table_type: detail",
                      join(model.key), repeats, profile.rows, example));
    }
    if (with_null_ != 0) {
      profile.notices.push_back(fmt::format("{} of {} rows have NULL in the key ({}), which makes them bad rows",
                                            with_null_, profile.rows, join(model.key)));
    }
  }

 private:
  Table shape_;
  std::vector<size_t> columns_;
  Buffer packed_;
  Partitions keys_;
  size_t with_null_ = 0;
};

}  // namespace

Profile profile_rows(Attempt& attempt, const Feed& feed, const OutputStep& output, const Dialect& dialect,
                     Table& model) {
  const Binding binding = bind(feed.shape, model, output);
  std::vector<Extremes> extremes(binding.sources.size());
  KeyCensus census(model, binding, feed.shape);
  Profile profile;
  size_t bytes = 0;
  const auto measure = [&](const Batch& batch, size_t index) {
    const Column& values = batch.columns[binding.sources[index]];
    const Kind kind = feed.shape.fields[binding.sources[index]].type.kind;
    if (values.layout() != Layout::bytes) {
      bytes += batch.rows * (values.layout() == Layout::word ? sizeof(int64_t) : sizeof(Int128));
      return;
    }
    bytes += values.bytes(0, batch.rows).size();
    for (size_t row = 0; row < batch.rows; ++row) {
      if (!values.is_null(row)) extremes[index].add(kind, values.bytes(row));
    }
  };
  std::mutex mutex;
  const size_t lanes = lanes_for(attempt.run.settings, feed.shape);
  const Pump pump{.max_readers = lanes, .consume = [&](size_t /*lane*/, const Part& /*part*/, Batch& batch) {
                    const std::scoped_lock lock(mutex);
                    profile.rows += batch.rows;
                    for (size_t index = 0; index < extremes.size(); ++index) measure(batch, index);
                    census.add(batch);
                  }};
  pump.run(attempt, plan_parts(feed, lanes));

  for (size_t index = 0; index < extremes.size(); ++index) {
    Field& field = model.fields[require_field(model.fields, binding.plan.fields[index].name, "the table")];
    const bool has_input_type = field.type == feed.shape.fields[binding.sources[index]].type;
    if (has_input_type) fit_field(field, extremes[index], *table_rules(dialect).types);
  }
  if (profile.rows == 0) return {.notices = {"there are no rows to size " + model.name.display() + " by"}};
  profile.row_bytes = std::max<size_t>((bytes + profile.rows - 1) / profile.rows, 1);
  profile.reasoning.push_back(fmt::format(
      "Profile: {} rows, of {} bytes on average. A length is at least twice the longest value, or as declared.",
      profile.rows, profile.row_bytes));
  census.report(model, profile);
  return profile;
}

}  // namespace penstock
