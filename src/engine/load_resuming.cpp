// The part of a load that reads its journal, and plans the ranges that are left.
#include <fmt/format.h>
#include <algorithm>
#include <ranges>

#include "core/strings.h"
#include "engine/load.h"

namespace penstock {

std::string Load::entry_name(const char* kind, const Scan& scan) const {
  return fmt::format("{}.{}.{}", id_, kind, digest(scan.table.name.display()));
}

std::vector<Commit> Load::commits() const {
  std::vector<Commit> found;
  const LedgerEntries& entries = context_.journal->entries();
  for (auto entry = entries.lower_bound(id_); entry != entries.end() && entry->first.starts_with(id_); ++entry) {
    if (!entry->first.starts_with(id_ + ".plan.")) found.push_back(Commit::decode(entry->second));
  }
  return found;
}

bool Load::recall(Sink& sink) {
  const Journal& journal = *context_.journal;
  const std::vector<Commit> earlier = commits();
  const bool has_rows = std::ranges::any_of(earlier, [](const Commit& commit) { return commit.rows_written > 0; });
  const bool is_ours = std::ranges::all_of(earlier, [this](const Commit& commit) { return commit.run == run_.id; });
  if (earlier.empty() || !target_ || (has_rows && sink.contains(name_, {}, {}) == false)) {
    forget(sink);
    return false;
  }
  if (std::ranges::any_of(earlier, [this](const Commit& commit) { return commit.keys != context_.keys; })) {
    throw Error(ErrorKind::failed, "an unfinished run left rows here that were masked or encrypted with another key")
        .hint("use that key again; or remove those rows, then run again with --restart");
  }
  // Someone may have cleared away the rows of the failed run, and skipping their ranges would then lose them.
  if (!is_ours && has_lost_rows(sink)) {
    throw Error(ErrorKind::failed,
                "an unfinished run left rows here, and some of them have since gone, so it cannot be resumed")
        .hint("remove what is left of its rows, then run again with --restart");
  }
  done_ = journal.entries().contains(id_ + ".done");
  resumed_ = true;
  int64_t rows = 0;
  for (const Commit& commit : earlier) {
    rows += commit.rows_written;
    if (commit.run != run_.id) continue;
    run_.progress.rows_read += commit.rows_read;
    run_.progress.rows_written += commit.rows_written;
    run_.progress.rows_committed += commit.rows_written;
    run_.progress.tables_created += commit.created_table ? 1 : 0;
  }
  if (done_) ++run_.progress.tables_done;
  run_.notice(
      done_ ? "resuming: tables that were already complete are skipped, and the rest is read as of a later moment"
            : fmt::format("resuming {} after {} rows; the rest is read as of a later moment", name_.display(), rows));
  return true;
}

std::optional<int64_t> Load::rows_of_earlier_run() const {
  const LedgerEntries& entries = context_.journal->entries();
  const auto done = entries.find(id_ + ".done");
  if (done == entries.end() || Commit::decode(done->second).run == run_.id) return std::nullopt;
  return std::ranges::fold_left(commits() | std::views::transform(&Commit::rows_written), int64_t{0}, std::plus());
}

bool Load::has_lost_rows(Sink& sink) const {
  size_t probes_left = target_->key.empty() ? 2 : 64;  // without a key each may scan the table
  for (const Commit& commit : commits()) {
    Schema fields;
    Names values;
    for (const auto& [column, value] : commit.witness) {
      if (const auto index = find_field(target_->fields, column)) {
        fields.push_back(target_->fields[*index]);
        values.push_back(value);
      }
    }
    if (fields.empty()) continue;
    if (sink.contains(name_, fields, values) == false) return true;
    if (--probes_left == 0) break;
  }
  return false;
}

bool Load::plan_ranges(Sink& sink) {
  Journal& journal = *context_.journal;
  const Branch& branch = feed_.branches.front();
  LedgerEntries plans;
  for (const size_t piece : branch.pieces) {
    const Scan& scan = branch.origin->pieces[piece].scan;
    const auto is_committed = [&](size_t number) {
      return journal.entries().contains(fmt::format("{}.{}", entry_name("part", scan), number));
    };
    const auto stored = journal.entries().find(entry_name("plan", scan));
    if (stored == journal.entries().end() && is_committed(0)) continue;  // it was read whole
    std::vector<Split> splits =
        stored != journal.entries().end() ? decode_splits(stored->second) : branch.origin->plan(piece, readers_, true);
    if (stored == journal.entries().end() && splits.size() > 1)
      plans.emplace(entry_name("plan", scan), encode_splits(splits));
    for (size_t number = 0; number < splits.size(); ++number) {
      if (!is_committed(number)) parts_.push_back({&branch, piece, std::move(splits[number]), number});
    }
  }
  if (!resumed_ && parts_.size() < 2) return false;
  if (!plans.empty()) {
    journal.begin(sink, id_);
    journal.commit(sink, plans);
  }
  return true;
}

}  // namespace penstock
