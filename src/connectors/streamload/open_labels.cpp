#include "connectors/streamload/open_labels.h"

#include <fmt/format.h>
#include <fstream>

#include "core/durable_file.h"
#include "core/strings.h"

namespace penstock::streamload {
namespace {

namespace fs = std::filesystem;

// No server is expected to forget a label this soon.
constexpr std::chrono::seconds kLabelMemory{30};

void remove_note(const fs::path& note) {
  std::error_code absent;
  remove(note, absent);
}

}  // namespace

OpenLabels::OpenLabels(const SessionContext& context, const Endpoint& endpoint, const TableName& table)
    : folder_((context.home.empty() ? context.spill_folder : context.home) / "checkpoints" / "labels"),
      table_id_(digest(endpoint.display() + "\n" + table.display())),
      space_(table.space) {}

fs::path OpenLabels::note(const std::string& label, std::string_view kind) const {
  return folder_ / fmt::format("{}.{}.{}", table_id_, label, kind);
}

void OpenLabels::add(const std::string& label) const {
  std::error_code ignored;  // an upsert needs no home that can be written to
  create_directories(folder_, ignored);
  const std::ofstream created(note(label, "open"));
}

void OpenLabels::remove(const std::string& label) const { remove_note(note(label, "open")); }

void OpenLabels::settle(Loader& loader) const {
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_, absent)) {
    const std::string name = entry.path().filename();
    const auto parts = split(name, '.');
    if (parts.size() != 3 || parts[0] != table_id_ || parts[2] != "open") continue;
    loader.await(space_, std::string(parts[1]), false);
    remove_note(entry.path());
  }
}

void OpenLabels::add_receipt(const std::string& label) const { append_durably(note(label, "begun"), ""); }

void OpenLabels::spoil_receipt(const std::string& label) const { append_durably(note(label, "spoilt"), ""); }

void OpenLabels::remove_receipt(const std::string& label) const { remove_note(note(label, "begun")); }

std::optional<bool> OpenLabels::was_committed(Loader& loader, const std::string& label) const {
  if (exists(note(label, "spoilt"))) return std::nullopt;
  const LabelState state = loader.await(space_, label, true);
  if (state != LabelState::unknown) return state == LabelState::visible;
  std::error_code never_begun;
  const auto begun = last_write_time(note(label, "begun"), never_begun);
  if (never_begun || fs::file_time_type::clock::now() - begun < kLabelMemory) return false;
  return std::nullopt;
}

}  // namespace penstock::streamload
