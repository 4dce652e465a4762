#pragma once

#include <functional>
#include <memory>
#include <span>

#include "core/connector.h"
#include "core/left_out.h"
#include "sql/dialect.h"

namespace penstock::changes {

// Gives the values that a log leaves out, as the table has them now. Whatever changed them since is later in the log,
// so a stream still converges.
class RowLookup {
 public:
  RowLookup(const Syntax& syntax, std::function<std::unique_ptr<Source>()> open_source)
      : syntax_(syntax), open_source_(std::move(open_source)) {}

  // Sets the `missing` columns of the row that is being added, batch.rows, whose other columns are set. False, with
  // NULL in them, if the table no longer has that key.
  bool complete(const Followed& followed, std::span<const size_t> missing, Batch& batch);

 private:
  bool find(const Followed& followed, const Batch& batch);

  Syntax syntax_;
  std::function<std::unique_ptr<Source>()> open_source_;
  std::unique_ptr<Reader> reader_;
  Scan scan_;
  Batch found_;
};

// Counts the row whose columns have been set.
inline void add_row(Batch& batch, Change change) {
  batch.changes.push_back(change);
  ++batch.rows;
}

// For the row that is being added, whose lookup found nothing.
inline void note_gone(const Followed& followed, std::span<const size_t> missing, Batch& batch) {
  for (const size_t index : missing)
    batch.faults.push_back({batch.rows, followed.fields[index].name, std::string(kRowHasGone)});
}

}  // namespace penstock::changes
