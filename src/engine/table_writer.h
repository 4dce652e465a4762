#pragma once

#include "engine/attempt.h"
#include "engine/mapping.h"

namespace penstock {

// Writes conformed rows through one session: closes batches by rows or bytes, gives a server's error the key of its
// row, and, where rejects are allowed, finds the rows that the server refuses and sets them aside.
class TableWriter {
 public:
  TableWriter(Run& run, Sink& sink, const Binding& binding, BatchLimits limits, Place place);

  void write(const Batch& batch);
  void flush();
  [[nodiscard]] int64_t rows_written() const { return rows_written_; }
  [[nodiscard]] size_t bytes_written() const { return bytes_written_; }

  // Optional, for a caller that flushes after each batch.
  std::function<void(size_t row)> on_set_aside;
  bool may_set_aside = true;  // if not, a row that the server refuses is an error whatever the settings

 private:
  std::unique_ptr<Writer> open();
  [[nodiscard]] size_t end_of_slice(const Batch& batch, size_t begin) const;
  void remember_keys(const Batch& batch, size_t begin, size_t end);
  void write_or_set_aside(const Batch& batch, size_t begin, size_t end);
  void close_batch();
  void count(size_t rows);
  template <typename Work>
  void naming_key(Work work);

  Run& run_;
  Sink& sink_;
  const Binding& binding_;
  BatchLimits limits_;
  Place place_;
  bool sets_aside_, closes_batches_;
  bool atomic_writes_;
  std::unique_ptr<Writer> writer_;
  Table key_shape_;
  std::vector<size_t> key_columns_;
  Batch keys_;                   // of the rows since the last flush
  Batch gathered_;               // rows that may have to be sent again, where each flush is a costly load of its own
  size_t gathered_earlier_ = 0;  // rows that have passed through gathered_ since the last flush()
  size_t pending_rows_ = 0, pending_bytes_ = 0, bytes_written_ = 0;
  int64_t rows_written_ = 0;
};

}  // namespace penstock
