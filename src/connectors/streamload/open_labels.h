#pragma once

#include <filesystem>

#include "connectors/streamload/loader.h"

namespace penstock::streamload {

// The labels that a table's server may still act on, as one file each, so that they outlast a kill.
//
// A load that has been sent goes on without its client. Were the next run not to wait for it, it could commit last and
// put old values over new ones. And the server calls a label unknown both before it begins and once it is forgotten,
// which only a note of its beginning tells apart.
class OpenLabels {
 public:
  OpenLabels(const SessionContext& context, const Endpoint& endpoint, const TableName& table);

  void add(const std::string& label) const;
  void remove(const std::string& label) const;
  // Waits for the end of every load that add() was told of.
  void settle(Loader& loader) const;

  // The same for a label that a journal will ask about. These notes are on disk before the call returns.
  void add_receipt(const std::string& label) const;
  void spoil_receipt(const std::string& label) const;  // its outcome is neither yes nor no
  void remove_receipt(const std::string& label) const;
  std::optional<bool> was_committed(Loader& loader, const std::string& label) const;

 private:
  [[nodiscard]] std::filesystem::path note(const std::string& label, std::string_view kind) const;

  std::filesystem::path folder_;
  std::string table_id_, space_;
};

}  // namespace penstock::streamload
