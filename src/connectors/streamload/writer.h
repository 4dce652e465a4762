#pragma once

#include <future>

#include "connectors/streamload/layout.h"
#include "connectors/streamload/open_labels.h"
#include "connectors/streamload/session.h"

namespace penstock::streamload {

// Rows that wait for a commit, which sends them as one load.
struct HeldRows {
  std::optional<RowFormat> format;
  bool checks_keys = false;
  Rows rows;
};

// What a sink lends to its writers.
struct WriterContext {
  const Endpoint& endpoint;
  const SessionContext& session_context;
  Session& session;
  LoaderPool& loaders;
  std::atomic<int64_t>& rows_stored;
  std::optional<HeldRows>& held;  // while it is set, inserts go there
};

// Encodes the next batch while the last one is being loaded. A batch starts only once the one before has committed, and
// holds each key once, so the changes of a key take effect in order even when a batch goes as several loads at a time.
class LoadingWriter : public Writer {
 public:
  enum class Purpose : uint8_t { insert, upsert, remove };
  LoadingWriter(WriterContext context, RowLayout layout, Purpose purpose, BatchLimits limits, bool keys_repeat);

  void write(const Batch& batch, size_t begin, size_t end) override;
  void flush() override;

 private:
  void hold(const Batch& batch, size_t begin, size_t end);
  void dispatch(std::launch when);
  void wait();
  void send_batch();
  void send_deletes(const Rows& rows);
  void send(const Rows& rows);

  WriterContext context_;
  RowLayout layout_;
  Purpose purpose_;
  BatchLimits limits_;
  bool collapses_;
  OpenLabels open_labels_;
  Rows filling_, sending_;
  std::future<void> under_way_;  // last, so that it ends before what it uses
};

}  // namespace penstock::streamload
