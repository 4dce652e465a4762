#include "connectors/streamload/writer.h"

#include <algorithm>

#include "connectors/streamload/key_conflicts.h"
#include "core/work_table.h"

namespace penstock::streamload {
namespace {

// Each load adds a version to the table, so only a large batch is worth sharing out.
constexpr size_t kSmallestShare = size_t{8} << 20;
constexpr size_t kMostShares = 4;
constexpr size_t kHeldInMemory = size_t{4} << 20;

}  // namespace

LoadingWriter::LoadingWriter(WriterContext context, RowLayout layout, Purpose purpose, BatchLimits limits,
                             bool keys_repeat)
    : context_(context),
      layout_(std::move(layout)),
      purpose_(purpose),
      limits_(limits),
      collapses_(purpose == Purpose::upsert && keys_repeat),
      open_labels_(context_.session_context, context_.endpoint, layout_.format.table) {
  if (purpose_ != Purpose::insert) open_labels_.settle(*context_.loaders.borrow());
}

void LoadingWriter::write(const Batch& batch, size_t begin, size_t end) {
  if (context_.held && purpose_ == Purpose::insert) return hold(batch, begin, end);
  while (begin < end) {
    if (filling_.count >= limits_.rows || filling_.body.size() >= limits_.bytes) dispatch(std::launch::async);
    const size_t most = std::min(end - begin, limits_.rows - filling_.count);
    begin = layout_.encoder.encode(batch, begin, begin + most, filling_, limits_.bytes);
  }
}

void LoadingWriter::flush() {
  if (filling_.count > 0) dispatch(std::launch::deferred);
  wait();
  // A stream keeps a writer open for each of its tables.
  filling_ = {};
  sending_ = {};
}

// Takes all the rows or, if one has a key that the table has, none.
void LoadingWriter::hold(const Batch& batch, size_t begin, size_t end) {
  HeldRows& held = *context_.held;
  const RowFormat& format = layout_.format;
  if (!held.format) {
    held.format = format;
    held.checks_keys =
        format.key_fields != 0 && !is_twin(format.table.name) && may_have_rows(context_.session, format.table);
  }
  if (held.format->table != format.table) throw Error(ErrorKind::failed, "one load cannot fill two tables");
  if (held.checks_keys) {
    sending_.clear();
    layout_.encoder.encode(batch, begin, end, sending_);
    refuse_known_key(find_known_key(context_.session, format, sending_.body.tail().view()));
  }
  layout_.encoder.encode(batch, begin, end, held.rows);
  held.rows.body.spill_past(kHeldInMemory);
}

void LoadingWriter::dispatch(std::launch when) {
  wait();
  std::swap(filling_, sending_);
  filling_.clear();
  // Deletes may need the session, which is not for another thread.
  under_way_ = std::async(purpose_ == Purpose::remove ? std::launch::deferred : when, [this] { send_batch(); });
}

void LoadingWriter::wait() {
  if (under_way_.valid()) under_way_.get();
}

void LoadingWriter::send_batch() {
  if (purpose_ == Purpose::remove) return send_deletes(sending_);
  if (!collapses_) return send(sending_);
  const size_t wanted = std::clamp<size_t>(sending_.body.size() / kSmallestShare, 1, kMostShares);
  const std::vector<Rows> shares = last_of_each_key(sending_, layout_.format.key_fields, wanted);
  std::vector<std::future<void>> loads;
  for (size_t i = 0; i < shares.size(); ++i) {
    loads.push_back(std::async(i == 0 ? std::launch::deferred : std::launch::async, &LoadingWriter::send, this,
                               std::cref(shares[i])));
  }
  for (auto& each : loads) each.get();
}

// The server also refuses to delete a key that the table could never hold, such as one without a partition.
void LoadingWriter::send_deletes(const Rows& rows) {
  try {
    send(rows);
  } catch (Error& error) {
    if (error.kind() != ErrorKind::data) throw;
    const auto key = find_known_key(context_.session, layout_.format, rows.body.tail().view());
    if (!key) return;
    if (rows.count == 1) throw error.key(*key);
    for (const Rows& half : halves(rows)) send_deletes(half);
  }
}

void LoadingWriter::send(const Rows& rows) {
  const LoaderPool::Loan loader = context_.loaders.borrow();
  const TableName& table = layout_.format.table;
  const std::string label = new_label();
  const bool order_matters = purpose_ != Purpose::insert;
  const bool visible = loader->load(table, label, Payload(layout_.format, rows), [&] {
    if (order_matters) open_labels_.add(label);
  });
  if (order_matters) open_labels_.remove(label);
  if (!is_twin(table.name)) context_.rows_stored += static_cast<int64_t>(rows.count);
  if (!visible && is_twin(table.name)) loader->await(table.space, label, true);  // its rows are about to be read
}

}  // namespace penstock::streamload
