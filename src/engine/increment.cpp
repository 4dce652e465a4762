#include "engine/increment.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "core/calendar.h"
#include "core/durable_file.h"
#include "core/row_bytes.h"
#include "core/strings.h"
#include "core/value_text.h"
#include "engine/stored_json.h"

namespace penstock {
namespace {

using nlohmann::json;

constexpr int kFormatVersion = 1;
constexpr size_t kMostRowsInOverlap = 2'000'000;

// Of the values' text, because it is stored.
uint64_t row_hash(const Schema& fields, std::span<const size_t> columns, const Batch& batch, size_t row, Buffer& text) {
  text.clear();
  for (const size_t i : columns) {
    const bool is_null = batch.columns[i].is_null(row);
    const Type& type = fields[i].type;
    const size_t start = text.size();
    if (!is_null) formatter_for(type.kind)(type, batch.columns[i], row, text);
    // A column may gain places, and its values stay the same.
    if ((type.kind == Kind::decimal || type.kind == Kind::number) && text.view().substr(start).contains('.')) {
      text.resize(text.view().find_last_not_of('0') + 1);
      if (text.view().ends_with('.')) text.resize(text.size() - 1);
    }
    text.push(is_null ? '\xFE' : '\xFF');
  }
  return hash_bytes(text.view());
}

std::string text_of(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return std::move(text).str();
}

bool is_of_another_run(const json& staged, const std::string& run_id) {
  return staged.contains("run") && staged["run"] != run_id;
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

Increment::Increment(const Incremental& options, std::filesystem::path file, std::string run_id, bool drops_repeats)
    : options_(options),
      file_(std::move(file)),
      staged_file_(file_.string() + ".next"),
      run_id_(std::move(run_id)),
      drops_repeats_(drops_repeats) {}

void Increment::load() {
  is_loaded_ = true;
  const std::string title = "the checkpoint " + file_.string();
  read_stored(title, [&] {
    const json staged = parse_stored(text_of(staged_file_));
    takes_staged_ = is_of_another_run(staged, run_id_) && std::filesystem::exists(staged.value("file", ""));
    text_at_start_ = text_of(takes_staged_ ? staged_file_ : file_);
    if (!takes_staged_ && !exists(file_)) return;
    const json stored = parse_stored(text_at_start_);
    if (stored.at("version") != kFormatVersion)
      throw Error(ErrorKind::failed, title + " comes from a newer Penstock").hint("--restart reads every row again");
    for (const auto& [table, mark] : stored.at("marks").items()) marks_[table] = mark.get<int64_t>();
    mark_type_ = stored.at("unit");
    floors_ = stored.at("floors");
    hashed_names_ = stored.at("fields");
    for (const uint64_t hash : stored.at("rows")) ++delivered_[hash];
  });
}

void Increment::begin() {
  if (takes_staged_) advance();
  if (is_loaded_) return;
  if (is_of_another_run(parse_stored(text_of(staged_file_)), run_id_)) remove(staged_file_);
  if (remove(file_)) sync_to_disk(file_.parent_path());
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

int64_t Increment::floor(const Mark& mark) const {
  return mark && *mark > INT64_MIN + overlap_ ? *mark - overlap_ : INT64_MIN;
}

// A longer overlap reaches no row of which the hash has been forgotten.
int64_t Increment::floor(const std::string& table) const {
  const auto earlier = floors_.find(table);
  return std::max(floor(marks_.at(table)), drops_repeats_ && earlier != floors_.end() ? earlier->second : INT64_MIN);
}

void Increment::find_hashed_fields() {
  all_ = first_columns(fields_.size());
  if (delivered_.empty()) hashed_names_ = names_of(fields_);
  for (const std::string& name : hashed_names_) {
    const auto column = find_field(fields_, name);
    if (!column) {
      throw Error(ErrorKind::failed, "the column has gone since the last run, so its last rows cannot be recognised")
          .column(name)
          .hint("empty the target, and run again with --restart");
    }
    hashed_.push_back(*column);
  }
}

void Increment::start(const Schema& fields, Source& source) {
  fields_ = fields;
  find_hashed_fields();
  column_ = require_field(fields, options_.field, "the input");
  const Field& field = fields_[column_];
  const Type type = Type::of(is_id(field.type) ? Kind::integer : field.type.kind);
  overlap_ = overlap_of(field);
  if (!marks_.empty() && mark_type_ != to_string(type)) {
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
}

std::string Increment::condition(const TableName& table, const Syntax& syntax) const {
  const auto mark = marks_.find(table.display());
  if (mark == marks_.end()) return {};
  const Field& field = fields_[column_];
  const Type type = Type::of(is_id(field.type) ? Kind::integer : field.type.kind);
  Column value;
  value.reset(Layout::word, 1);
  value.set(0, floor(mark->first));
  const std::string name = syntax.name(field.name);
  Names cases = {name + " >= " + syntax.literal(type, value_string(type, value, 0))};
  if (field.nullable) cases.push_back(name + " IS NULL");
  if (field.limits.invalid_dates)
    cases.push_back(name + (type.kind == Kind::instant ? " < FROM_UNIXTIME(1)" : " < '0001-01-01'"));
  return "(" + join(cases, " OR ") + ")";
}

void Increment::sift(const TableName& table, Batch& batch) {
  const Type& type = fields_[column_].type;
  const Column& column = batch.columns[column_];
  const std::scoped_lock lock(mutex_);
  Mark& mark = marks_[table.display()];
  for (size_t row = 0; row < batch.rows; ++row) {
    if (const auto value = position(type, column, row))
      mark = std::max(mark.value_or(INT64_MIN), std::min(*value, ceiling_));
  }
  if (!drops_repeats_) return;

  const uint64_t table_hash = hash_bytes(table.display());
  std::vector<uint32_t> fresh;
  Buffer text;
  for (uint32_t row = 0; row < batch.rows; ++row) {
    const int64_t value = position(type, column, row).value_or(INT64_MAX);
    if (value >= floor(mark) || !delivered_.empty()) {
      uint64_t hash = row_hash(fields_, all_, batch, row, text) ^ table_hash;
      seen_.push_back({&mark, value, hash});
      if (hashed_ != all_) hash = row_hash(fields_, hashed_, batch, row, text) ^ table_hash;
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
  std::erase_if(seen_, [this](const Seen& row) { return row.value < floor(*row.mark); });
  next_pruning_ = seen_.size() * 3 / 2 + 65'536;
  if (seen_.size() <= kMostRowsInOverlap) return;
  throw Error(ErrorKind::failed,
              fmt::format("more than {} rows lie within the overlap, too many to remember", kMostRowsInOverlap))
      .column(options_.field)
      .hint("shorten the overlap, or write with mode upsert");
}

void Increment::stage(const std::filesystem::path& file) {
  const std::scoped_lock lock(mutex_);
  if (drops_repeats_ && text_of(file_) != text_at_start_)
    throw Error(ErrorKind::transient, "another run has delivered these rows meanwhile");
  forget_old_rows();
  json marks = json::object(), floors = json::object(), rows = json::array();
  for (const auto& [table, mark] : marks_) {
    if (!mark) continue;
    marks[table] = *mark;
    floors[table] = floor(table);
  }
  for (const Seen& row : seen_) rows.push_back(row.hash);
  const json stored = {{"version", kFormatVersion},   {"marks", marks}, {"floors", floors}, {"unit", mark_type_},
                       {"fields", names_of(fields_)}, {"rows", rows},   {"run", run_id_},   {"file", file.string()}};
  replace_durably(staged_file_, stored.dump());
}

void Increment::advance() {
  if (!exists(staged_file_)) return;  // an earlier try got this far
  rename(staged_file_, file_);
  sync_to_disk(file_.parent_path());
}

}  // namespace penstock
