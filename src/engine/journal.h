#pragma once

#include <filesystem>
#include <memory>
#include <mutex>

#include "core/connector.h"

namespace penstock {

// What an output has committed so far, such that a later try or run knows it for certain.
//
// Rows and the entries that describe them must commit as one. In the target's ledger they share a transaction. In a
// file, the entries go to disk first with a receipt for the transaction, and whoever reads them later asks the target
// what became of it. Where writing twice does no harm, memory is enough. All are thread-safe.
class Journal {
 public:
  virtual ~Journal() = default;

  // As they were when the journal was opened, less those forgotten since.
  [[nodiscard]] const LedgerEntries& entries() const { return entries_; }
  // Whether a load may commit bit by bit: only if its progress cannot be lost apart from its rows.
  [[nodiscard]] virtual bool allows_ranges() const { return false; }

  virtual void prepare(Sink& /*sink*/) {}  // before the first begin()
  virtual void begin(Sink& sink, const std::string& /*load*/) { sink.begin(); }
  virtual void commit(Sink& sink, const LedgerEntries& entries) = 0;
  virtual void forget(Sink& /*sink*/, const std::string& prefix) {
    std::erase_if(entries_, [&](const auto& entry) { return entry.first.starts_with(prefix); });
  }

 protected:
  LedgerEntries entries_;
  std::mutex mutex_;
};

std::unique_ptr<Journal> open_memory_journal(LedgerEntries& kept);
// If there is no ledger, it starts from the one in `copy`, if any.
std::unique_ptr<Journal> open_target_journal(Sink& sink, const TableName& ledger, const std::filesystem::path& copy);
// A run that is killed between dropping its ledger and ending would otherwise be repeated in full.
void copy_ledger(Sink& sink, const TableName& ledger, const std::filesystem::path& copy);
std::unique_ptr<Journal> open_file_journal(Sink& sink, const std::filesystem::path& file);

}  // namespace penstock
