#pragma once

#include <functional>
#include <memory>
#include <span>

#include "core/connector.h"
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

// Counts the row whose columns have been set. If its lookup found that it has `gone`, the change becomes a removal, in
// as many rows as it would have had.
inline void add_row(Batch& batch, Change change, bool gone = false) {
  if (gone && change == Change::after_update) batch.changes.back() = Change::remove;
  batch.changes.push_back(gone ? Change::remove : change);
  ++batch.rows;
}

}  // namespace penstock::changes
