#include "engine/increment.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/calendar.h"
#include "core/durable_file.h"
#include "core/strings.h"
#include "core/value_text.h"

namespace penstock {
namespace {

using nlohmann::json;

constexpr int kFormatVersion = 1;
constexpr size_t kMostRowsInOverlap = 2'000'000;

// Of the values' text, because it is stored.
uint64_t row_hash(const Schema& fields, const Batch& batch, size_t row, Buffer& text) {
  text.clear();
  for (size_t i = 0; i < fields.size(); ++i) {
    const bool is_null = batch.columns[i].is_null(row);
    if (!is_null) formatter_for(fields[i].type.kind)(fields[i].type, batch.columns[i], row, text);
    text.push(is_null ? '\xFE' : '\xFF');
  }
  return hash_bytes(text.view());
}

bool is_id(const Type& type) { return type.kind == Kind::integer || (type.kind == Kind::decimal && type.scale == 0); }

// Nothing for a value that is not on the line: such rows are read every time.
std::optional<int64_t> position(const Type& type, const Column& column, size_t row) {
  if (column.is_null(row)) return std::nullopt;
  if (type.kind == Kind::decimal)
    return static_cast<int64_t>(std::clamp<Int128>(column.get<Int128>(row), INT64_MIN, INT64_MAX));
  const auto value = column.get<int64_t>(row);
  return has_date(type.kind) && (is_infinite(value) || is_invalid_date(value)) ? std::nullopt : std::optional(value);
}

}  // namespace

Increment::Increment(const Incremental& options, std::filesystem::path file, bool drops_repeats)
    : options_(options),
      file_(std::move(file)),
      staged_file_(file_.string() + ".next"),
      drops_repeats_(drops_repeats) {}

void Increment::load() {
  if (!exists(file_)) return;
  const json stored = json::parse(std::ifstream(file_), nullptr, false);
  if (!stored.is_object() || stored.value("version", 0) != kFormatVersion) {
    throw Error(ErrorKind::failed, "the checkpoint " + file_.string() + " is damaged, or comes from a newer Penstock")
        .hint("--restart reads every row again");
  }
  if (!stored.at("mark").is_null()) mark_ = stored.at("mark").get<int64_t>();
  mark_type_ = stored.at("unit");
  for (const uint64_t hash : stored.at("rows")) ++delivered_[hash];
}

int64_t Increment::overlap_of(const Field& field) const {
  const auto refuse = [&](const std::string& why) { return Error(ErrorKind::invalid, why).column(field.name); };
  if (is_id(field.type)) {
    if (options_.overlap) throw refuse("the overlap of an integer is a count").hint("set overlap_ids instead");
    return static_cast<int64_t>(options_.overlap_ids.value_or(1000));
  }
  if (!has_date(field.type.kind))
    throw refuse("`incremental` needs a date, a time stamp or an integer, and this is " + to_string(field.type));
  if (options_.overlap_ids) throw refuse("the overlap of a date or a time is a duration").hint("set overlap instead");
  const std::chrono::microseconds overlap = options_.overlap.value_or(std::chrono::minutes(5));
  return field.type.kind == Kind::date ? std::chrono::ceil<std::chrono::days>(overlap).count() : overlap.count();
}

int64_t Increment::floor() const { return mark_ && *mark_ > INT64_MIN + overlap_ ? *mark_ - overlap_ : INT64_MIN; }

std::string Increment::start(const Schema& fields, Source& source, const Syntax& syntax) {
  fields_ = fields;
  column_ = require_field(fields, options_.field, "the input");
  const Field& field = fields_[column_];
  const Type type = Type::of(is_id(field.type) ? Kind::integer : field.type.kind);
  overlap_ = overlap_of(field);
  if (mark_ && mark_type_ != to_string(type)) {
    throw Error(ErrorKind::failed, "the column's type has changed since the last run")
        .column(field.name)
        .hint("--restart reads every row again");
  }
  mark_type_ = to_string(type);

  Column value;
  value.reset(Layout::word, 1);
  if (has_date(type.kind)) {
    const auto now = source.now(type.kind);
    const auto here =
        std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now().time_since_epoch());
    const bool known = now && parser_for(Kind::instant)(Type::of(Kind::instant), *now, value, 0) == nullptr;
    ceiling_ = known ? value.get<int64_t>(0) : here.count() + kUnixEpochDays * kMicrosPerDay;
    if (type.kind == Kind::date) ceiling_ /= kMicrosPerDay;
  }
  if (!mark_) return {};
  value.set(0, floor());
  const std::string name = syntax.name(field.name);
  const std::string newer = name + " >= " + syntax.literal(type, value_string(type, value, 0));
  return field.nullable ? fmt::format("({} OR {} IS NULL)", newer, name) : newer;
}

void Increment::sift(Batch& batch) {
  const Type& type = fields_[column_].type;
  const Column& column = batch.columns[column_];
  const std::scoped_lock lock(mutex_);
  for (size_t row = 0; row < batch.rows; ++row) {
    if (const auto value = position(type, column, row))
      mark_ = std::max(mark_.value_or(INT64_MIN), std::min(*value, ceiling_));
  }
  if (!drops_repeats_) return;

  std::vector<uint32_t> fresh;
  Buffer text;
  for (uint32_t row = 0; row < batch.rows; ++row) {
    const int64_t value = position(type, column, row).value_or(INT64_MAX);
    if (value >= floor() || !delivered_.empty()) {
      const uint64_t hash = row_hash(fields_, batch, row, text);
      seen_.push_back({value, hash});
      if (const auto known = delivered_.find(hash); known != delivered_.end()) {
        if (--known->second == 0) delivered_.erase(known);
        continue;
      }
    }
    fresh.push_back(row);
  }
  batch.keep(fresh);
  if (seen_.size() > next_pruning_) forget_old_rows();
}

void Increment::forget_old_rows() {
  std::erase_if(seen_, [this](const Seen& row) { return row.value < floor(); });
  next_pruning_ = seen_.size() * 3 / 2 + 65'536;
  if (seen_.size() <= kMostRowsInOverlap) return;
  throw Error(ErrorKind::failed,
              fmt::format("more than {} rows lie within the overlap, too many to remember", kMostRowsInOverlap))
      .column(options_.field)
      .hint("shorten the overlap, or write with mode upsert");
}

void Increment::stage() {
  const std::scoped_lock lock(mutex_);
  forget_old_rows();
  json rows = json::array();
  for (const Seen& row : seen_) rows.push_back(row.hash);
  const json stored = {
      {"version", kFormatVersion}, {"mark", mark_ ? json(*mark_) : json()}, {"unit", mark_type_}, {"rows", rows}};
  replace_durably(staged_file_, stored.dump());
}

void Increment::advance() {
  if (!exists(staged_file_)) return;  // an earlier try got this far
  rename(staged_file_, file_);
  sync_to_disk(file_.parent_path());
}

}  // namespace penstock
