#include "engine/journal.h"

#include <fmt/format.h>
#include <fstream>
#include <nlohmann/json.hpp>

#include "core/durable_file.h"
#include "core/error.h"
#include "core/strings.h"
#include "engine/stored_json.h"

namespace penstock {
namespace {

using nlohmann::json;

constexpr int kFormatVersion = 1;
constexpr const char* kVersionEntry = "version";

void check_version(int64_t version, const std::string& where) {
  if (version <= kFormatVersion) return;
  throw Error(ErrorKind::failed,
              fmt::format("the unfinished run recorded in {} was started by a newer Penstock", where))
      .hint("finish it with that release, or pass --restart");
}

class MemoryJournal : public Journal {
 public:
  explicit MemoryJournal(LedgerEntries& kept) : kept_(kept) { entries_ = kept; }

  void commit(Sink& sink, const LedgerEntries& entries) override {
    sink.commit();
    const std::scoped_lock lock(mutex_);
    for (const auto& [name, content] : entries) kept_[name] = content;
  }

 private:
  LedgerEntries& kept_;
};

class TargetJournal : public Journal {
 public:
  TargetJournal(Sink& sink, TableName ledger, const std::filesystem::path& copy) : ledger_(std::move(ledger)) {
    auto found = sink.read_ledger(ledger_);
    exists_ = found.has_value();
    if (found) {
      entries_ = std::move(*found);
    } else if (const json copied = parse_stored(std::ifstream(copy)); copied.is_object()) {
      read_stored("the journal " + copy.string(), [&] { entries_ = copied; });
    }
    if (const auto version = entries_.extract(kVersionEntry)) {
      check_version(to_integer(version.mapped()), ledger_.display());
      versioned_ = exists_;
    }
  }

  [[nodiscard]] bool allows_ranges() const override { return true; }

  void prepare(Sink& sink) override {
    LedgerEntries missing = exists_ ? LedgerEntries() : entries_;
    if (!std::exchange(versioned_, true)) missing.emplace(kVersionEntry, std::to_string(kFormatVersion));
    if (!std::exchange(exists_, true)) sink.create_ledger(ledger_);
    sink.add_to_ledger(ledger_, missing);
  }

  void commit(Sink& sink, const LedgerEntries& entries) override {
    try {
      sink.add_to_ledger(ledger_, entries);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::data) throw;
      throw Error(ErrorKind::transient, "another session has just committed the same rows");
    }
    sink.commit();
  }

  void forget(Sink& sink, const std::string& prefix) override {
    const size_t before = entries_.size();
    Journal::forget(sink, prefix);
    if (exists_ && entries_.size() != before) sink.remove_from_ledger(ledger_, prefix);
  }

 private:
  TableName ledger_;
  bool exists_ = false, versioned_ = false;
};

// JSON Lines: {"entries", "receipt"} before a commit, {"committed": entry} after it, and {"forget": prefix}.
class FileJournal : public Journal {
 public:
  FileJournal(Sink& sink, std::filesystem::path file) : file_(std::move(file)) {
    std::map<std::string, Pending> in_doubt;  // by the name of their first entry
    std::ifstream lines(file_);
    for (std::string line; std::getline(lines, line);) {
      const json record = parse_stored(line);
      if (!record.is_object()) continue;  // cut short by a crash, before anything relied on it
      read_stored(title(), [&] { replay(sink, record, in_doubt); });
    }
    for (auto& [name, pending] : in_doubt) resolve(sink, name, pending);
  }

  void begin(Sink& sink, const std::string& load) override {
    sink.begin_with_receipt(fmt::format("penstock-{}-{}", file_.stem().string(), load));
  }

  void commit(Sink& sink, const LedgerEntries& entries) override {
    append({{"entries", entries}, {"receipt", sink.prepare_receipt()}});
    sink.commit();
    append({{"committed", entries.begin()->first}});
  }

  void forget(Sink& sink, const std::string& prefix) override {
    const size_t before = entries_.size();
    Journal::forget(sink, prefix);
    if (entries_.size() != before) append({{"forget", prefix}});
  }

 private:
  struct Pending {
    LedgerEntries entries;
    std::string receipt;
  };

  [[nodiscard]] std::string title() const { return "the journal " + file_.string(); }

  void replay(Sink& sink, const json& record, std::map<std::string, Pending>& in_doubt) {
    check_version(record.value("version", 0), file_.string());
    if (record.contains("entries")) {
      const Pending pending{.entries = record["entries"], .receipt = record.at("receipt")};
      if (pending.entries.empty()) throw damaged(title());
      in_doubt[pending.entries.begin()->first] = pending;
    }
    if (record.contains("committed")) {
      const auto pending = in_doubt.extract(record["committed"].get<std::string>());
      if (!pending) throw damaged(title());
      entries_.merge(pending.mapped().entries);
    }
    if (record.contains("forget")) {
      Journal::forget(sink, record["forget"]);
      in_doubt.erase(record["forget"]);
    }
  }

  void resolve(Sink& sink, const std::string& name, Pending& pending) {
    const std::optional<bool> committed = sink.was_committed(pending.receipt);
    if (!committed) {
      throw Error(
          ErrorKind::failed,
          "an earlier run lost its connection while committing, and the target cannot say whether the rows arrived")
          .hint("look in the target; if they are not there, run again with --restart");
    }
    if (*committed) entries_.merge(pending.entries);
    append({{*committed ? "committed" : "forget", name}});
  }

  void append(json record) {
    record["version"] = kFormatVersion;
    const std::scoped_lock lock(mutex_);
    append_durably(file_, "\n" + record.dump() + "\n");
  }

  std::filesystem::path file_;
};

}  // namespace

std::unique_ptr<Journal> open_memory_journal(LedgerEntries& kept) { return std::make_unique<MemoryJournal>(kept); }

std::unique_ptr<Journal> open_target_journal(Sink& sink, const TableName& ledger, const std::filesystem::path& copy) {
  return std::make_unique<TargetJournal>(sink, ledger, copy);
}

void copy_ledger(Sink& sink, const TableName& ledger, const std::filesystem::path& copy) {
  const auto entries = sink.read_ledger(ledger);
  std::error_code ignored;  // the rows are in, so a home that cannot be written to must not fail the run
  create_directories(copy.parent_path(), ignored);
  if (entries) std::ofstream(copy) << json(*entries);
}

std::unique_ptr<Journal> open_file_journal(Sink& sink, const std::filesystem::path& file) {
  return std::make_unique<FileJournal>(sink, file);
}

}  // namespace penstock
