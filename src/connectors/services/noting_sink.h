#pragma once

#include "connectors/services/key_notes.h"
#include "core/connector.h"
#include "core/strings.h"

namespace penstock {

// A sink without transactions or work tables, whose inserts are safe to repeat because their keys are noted.
class NotingSink : public Sink {
 public:
  void publish(const Table& /*model*/, const TableName& /*staged_as*/) override {}
  void begin() override {}
  void commit() override {}
  void mark() override {
    if (notes_) notes_->mark();
  }
  void undo() override {
    if (notes_) notes_->undo();
    is_resending_ = true;
  }
  std::optional<bool> was_committed(const std::string& /*receipt*/) override { return true; }
  void keep_notes_in(const std::filesystem::path& folder) override { notes_folder_ = folder; }

 protected:
  // Whether the writer being opened only takes the place of one whose rows were refused. Ask once for each.
  bool resumes_writing() { return std::exchange(is_resending_, false); }

  // `identity` tells the table from an earlier one of that name.
  void open_notes(const std::string& product, const TableName& table, int64_t identity) {
    if (notes_folder_.empty()) throw Error(ErrorKind::invalid, product + " takes these rows only in mode upsert");
    notes_.emplace(notes_folder_ / (digest(table.display()) + ".keys"), identity);
  }

  std::optional<KeyNotes> notes_;

 private:
  std::filesystem::path notes_folder_;
  bool is_resending_ = false;
};

}  // namespace penstock
