#include "engine/conformer.h"

#include <algorithm>
#include <ranges>

#include "core/calendar.h"
#include "core/cast.h"
#include "core/file_options.h"
#include "core/members.h"
#include "core/strings.h"
#include "core/value_check.h"

namespace penstock {
namespace {

bool clears_dates(const Field& from, const OutputStep& output) {
  return output.invalid_dates == InvalidDates::null && has_date(from.type.kind);
}

bool clears_nul(const Field& from, const Field& to, const OutputStep& output) {
  return output.nul_bytes != NulBytes::reject && layout_of(from.type.kind) == Layout::bytes &&
         from.type.kind != Kind::vector && (to.type.kind == Kind::text || to.type.kind == Kind::json);
}

// A text file spells bytes as \x and hexadecimal digits.
bool spells_bytes(const Field& from, const Field& to) {
  return from.native.family == kTextFileFamily && from.type.kind == Kind::text && to.type.kind == Kind::binary;
}

// Only a string can be empty, so elsewhere a file's "" is NULL.
bool clears_empty(const Field& from, const Field& to, const OutputStep& output) {
  if (!to.limits.empty && output.empty_strings == EmptyStrings::null) return layout_of(from.type.kind) == Layout::bytes;
  return from.native.family == kTextFileFamily && from.type.kind == Kind::text && to.type.kind != Kind::text &&
         to.type.kind != Kind::binary;
}

bool loses_zone(const Field& from, const Field& to) {
  return from.type.kind == Kind::instant && (to.type.kind == Kind::timestamp || to.type.kind == Kind::date);
}

bool gains_zone(const Field& from, const Field& to) {
  return to.type.kind == Kind::instant && from.type.kind != Kind::instant;
}

bool names_its_zone(std::string_view time) {
  return time.find_first_of("+-ZzUu", time.find(':')) != std::string_view::npos;
}

bool has_empty(const Column& values, size_t rows) {
  return std::ranges::any_of(std::views::iota(size_t{0}, rows),
                             [&](size_t row) { return values.bytes(row).empty() && !values.is_null(row); });
}

void append_without_nul(std::string_view value, bool is_json, std::string_view replacement, Buffer& out) {
  for (size_t at = 0; at < value.size(); ++at) {
    if (value[at] == '\0') {
      out.append(replacement);
    } else if (!is_json || value[at] != '\\') {
      out.push(value[at]);
    } else if (value.substr(at).starts_with("\\u0000")) {
      out.append(replacement);
      at += 5;
    } else {
      out.append(value.substr(at++, 2));
    }
  }
}

}  // namespace

Conformer::Conformer(const Table& input, const Binding& binding, const OutputStep& output)
    : input_(input), binding_(binding), output_(output) {
  for (size_t i = 0; i < binding.sources.size(); ++i) {
    const Field& from = input.fields[binding.sources[i]];
    const Field& to = binding.plan.fields[i];
    const bool shifts = !output.time_zone.empty() && (loses_zone(from, to) || gains_zone(from, to));
    if (shifts && !zone_) zone_.emplace(output.time_zone);
    moves_.push_back(!shifts && same_storage(from.type, to.type) &&
                     std::ranges::count(binding.sources, binding.sources[i]) == 1 && !clears_dates(from, output) &&
                     !clears_nul(from, to, output) && !spells_bytes(from, to) && !clears_empty(from, to, output) &&
                     !respells_arrays(from, to));
  }
  written_.columns.resize(moves_.size());
}

bool Conformer::clean(size_t column, const Column& values, size_t rows) {
  const Field& from = input_.fields[binding_.sources[column]];
  const Field& to = binding_.plan.fields[column];
  const bool dates = clears_dates(from, output_), nul = clears_nul(from, to, output_);
  const bool empty = clears_empty(from, to, output_) && has_empty(values, rows);
  if (!dates && !nul && !empty && !spells_bytes(from, to)) return false;
  scratch_.reset(values.layout(), rows);
  for (size_t row = 0; row < rows; ++row) {
    if (values.is_null(row) || (empty && values.bytes(row).empty()) ||
        (dates && is_invalid_date(values.get<int64_t>(row)))) {
      scratch_.set_null(row);
    } else if (dates) {
      scratch_.set(row, values.get<int64_t>(row));
    } else if (nul) {
      append_without_nul(values.bytes(row), to.type.kind == Kind::json,
                         output_.nul_bytes == NulBytes::replace ? "\uFFFD" : "", scratch_.heap());
      scratch_.end_bytes(row);
    } else {
      const std::string_view text = values.bytes(row);
      const auto bytes = !empty && text.starts_with("\\x") ? from_hex(text.substr(2)) : std::nullopt;
      scratch_.set_bytes(row, bytes ? *bytes : text);
    }
  }
  return true;
}

void Conformer::convert(size_t column, const Column& values, Batch& batch) {
  const Field& from = input_.fields[binding_.sources[column]];
  const Field& to = binding_.plan.fields[column];
  const Column* in = clean(column, values, batch.rows) ? &scratch_ : &values;
  if (zone_ && loses_zone(from, to)) {
    wall_times_.reset(Layout::word, batch.rows);
    for (size_t row = 0; row < batch.rows; ++row)
      in->is_null(row) ? wall_times_.set_null(row) : wall_times_.set(row, zone_->wall_time(in->get<int64_t>(row)));
    in = &wall_times_;
  }
  Column& out = written_.columns[column];
  out.reset(layout_of(to.type.kind), batch.rows);
  (respells_arrays(from, to) ? respell_arrays : cast_column)(from.type, *in, batch.rows, to, out, batch.faults);
  for (size_t row = 0; zone_ && gains_zone(from, to) && row < batch.rows; ++row) {
    if (out.is_null(row) || (in->layout() == Layout::bytes && names_its_zone(in->bytes(row)))) continue;
    if (const std::optional<int64_t> instant = zone_->instant(out.get<int64_t>(row))) {
      out.set(row, *instant);
    } else {
      batch.faults.push_back(value_fault(from.type, *in, row, "is skipped or repeated by the clocks of time_zone", to));
    }
  }
}

void Conformer::apply(Batch& batch) {
  for (size_t i = 0; i < moves_.size(); ++i) {
    const Field& from = input_.fields[binding_.sources[i]];
    const Field& to = binding_.plan.fields[i];
    const Column& values = batch.columns[binding_.sources[i]];
    Column& converted = written_.columns[i];
    if (!moves_[i]) convert(i, values, batch);
    check_column(from.type, moves_[i] ? values : converted, batch.rows, to, batch.faults);
    check_members(from, moves_[i] ? values : converted, batch.rows, to, batch.faults);
  }
  if (!batch.faults.empty()) return;
  for (size_t i = 0; i < moves_.size(); ++i) {
    if (moves_[i]) std::swap(written_.columns[i], batch.columns[binding_.sources[i]]);
  }
  written_.rows = batch.rows;
  written_.changes.swap(batch.changes);
}

}  // namespace penstock
