#include "engine/rejects.h"

#include <fmt/format.h>
#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/durable_file.h"
#include "core/strings.h"
#include "core/value_text.h"

namespace penstock {
namespace {

Error describe_fault(const Place& place, const Batch& batch, const Fault& fault) {
  const std::string reason = fault.reason + (place.read_from.empty() ? "" : ", in a row of " + place.read_from);
  return Error(ErrorKind::data, reason)
      .step(place.step)
      .table(place.table)
      .column(fault.column)
      .key(key_text(place.shape, batch, fault.row));
}

// Every value is a string, so that none is rounded on its way back in.
std::string json_line(const Place& place, const Batch& batch, const Fault& fault) {
  nlohmann::ordered_json line;
  for (size_t i = 0; i < place.shape.fields.size(); ++i) {
    const Field& field = place.shape.fields[i];
    nlohmann::ordered_json& value = line[field.name];
    if (batch.columns[i].is_null(fault.row)) continue;
    value = file_text(field.type, batch.columns[i], fault.row);
  }
  line["_reject"] = {{"step", place.step},
                     {"table", place.read_from.empty() ? place.table : place.read_from},
                     {"key", key_text(place.shape, batch, fault.row)},
                     {"column", fault.column},
                     {"reason", fault.reason}};
  return line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

Error error_of(const Error::Parts& parts) {
  Error error(parts.kind, parts.message);
  return error.step(parts.step)
      .table(parts.table)
      .column(parts.column)
      .key(parts.key)
      .hint(parts.hint)
      .code(parts.code);
}

std::string key_text(const Table& shape, const Batch& batch, size_t row) {
  return join_each(shape.key, ", ", [&](const std::string& name) {
    const size_t index = require_field(shape.fields, name, "the row");
    return name + "=" + display_value(shape.fields[index].type, batch.columns[index], row);
  });
}

void Rejects::take(const Place& place, Batch& batch) {
  std::ranges::stable_sort(batch.faults, {}, &Fault::row);
  std::vector<uint32_t> good;
  auto fault = batch.faults.begin();
  for (uint32_t row = 0; row < batch.rows; ++row) {
    if (fault == batch.faults.end() || fault->row != row) {
      good.push_back(row);
      continue;
    }
    if (!observer_) add(place, batch, *fault);
    for (const auto first = fault; fault != batch.faults.end() && fault->row == row; ++fault) {
      const std::scoped_lock lock(mutex_);
      if (observer_) observer_(describe_fault(place, batch, *fault), fault == first);
    }
  }
  batch.keep(good);
}

void Rejects::add(const Place& place, const Batch& batch, const Fault& fault) {
  if (!limit_.allows_any()) {
    throw describe_fault(place, batch, fault)
        .hint("correct the value or the column, or let settings.max_rejects set such rows aside");
  }
  Rejected row{.line = json_line(place, batch, fault), .fault = describe_fault(place, batch, fault).parts()};
  sender_ ? sender_(std::move(row)) : adopt(place.owner, row);
}

void Rejects::adopt(const std::string& owner, const Rejected& row) {
  const std::scoped_lock lock(mutex_);
  if (!first_) first_ = error_of(row.fault);
  File& file = file_for(owner, row.fault.step);
  file.stream << row.line << '\n';
  require_written(file);
  ++file.rows;
  if (++progress_.rows_rejected > limit_.rows && limit_.percent == 0) {
    throw error_of(row.fault).hint(
        fmt::format("that is one bad row more than max_rejects ({}) allows; see {}", limit_.rows, folder_.string()));
  }
}

Rejects::File& Rejects::file_for(const std::string& owner, const std::string& step) {
  const auto [entry, is_new] = files_.try_emplace({owner, step});
  File& file = entry->second;
  if (!is_new) return file;
  make_private_folder(folder_);
  progress_.rejects = folder_;
  file.path = folder_ / (step + ".jsonl");
  for (int number = 2; exists(file.path); ++number) file.path = folder_ / fmt::format("{}.{}.jsonl", step, number);
  file.stream.open(file.path);
  return file;
}

void Rejects::require_written(const File& file) {
  if (file.stream) return;
  throw Error(ErrorKind::failed, fmt::format("cannot write the rejected rows to {}: {}", file.path.string(),
                                             std::generic_category().message(errno)))
      .hint("check that the folder can be written to and has room");
}

void Rejects::settle() {
  const std::scoped_lock lock(mutex_);
  for (auto& [name, file] : files_) {
    file.stream.flush();
    require_written(file);
    sync_to_disk(file.path);
  }
  const auto bad = static_cast<double>(progress_.rows_rejected), all = static_cast<double>(progress_.rows_read);
  if (limit_.percent > 0 && bad * 100 > limit_.percent * all) {
    throw Error(*first_).hint(fmt::format("{} of {} rows are bad, more than max_rejects ({}%) allows; see {}",
                                          progress_.rows_rejected.load(), progress_.rows_read.load(), limit_.percent,
                                          folder_.string()));
  }
}

void Rejects::keep(const std::string& step) {
  const std::scoped_lock lock(mutex_);
  for (auto& [name, file] : files_) {
    if (!step.empty() && name.second != step) continue;
    file.kept_rows = file.rows;
    file.kept_bytes = file.stream.tellp();
  }
}

void Rejects::rewind() {
  const std::scoped_lock lock(mutex_);
  for (auto& [name, file] : files_) {
    if (file.rows == file.kept_rows) continue;
    progress_.rows_rejected -= file.rows - file.kept_rows;
    file.rows = file.kept_rows;
    file.stream.flush().seekp(file.kept_bytes);
    resize_file(file.path, file.kept_bytes);
  }
}

void Rejects::restart(const std::string& owner) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(files_, [&](const auto& entry) {
    if (entry.first.first != owner) return false;
    progress_.rows_rejected -= entry.second.rows;
    remove(entry.second.path);
    return true;
  });
}

}  // namespace penstock
