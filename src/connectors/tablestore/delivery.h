#pragma once

#include <atomic>
#include <memory>
#include <span>

#include "connectors/services/key_notes.h"
#include "connectors/tablestore/catalog.h"

namespace penstock::tablestore {

enum class Operation : uint8_t {
  insert,  // a put that fails if the row is there
  put,     // takes the place of the whole row
  update,
  clear,   // an update that only deletes attributes. That adds no missing row, so `ensure` follows
  ensure,  // adds a row of only the key, unless there is one
  remove,
};

struct RowChange {
  Operation operation;
  std::string key, change;  // each a PlainBuffer
  size_t origin = 0;        // the row, counted from the writer's last flush
};

// Sends changes to one table, several requests at a time.
class Delivery {
 public:
  // `notes` are for an insert.
  Delivery(const Endpoint& endpoint, const SessionContext& context, Service& service, Table table, KeyNotes* notes,
           std::atomic<int64_t>& rows_stored);

  [[nodiscard]] const Table& table() const { return table_; }
  // No key may come twice. Returns, or throws for the earliest row at fault, once no request is under way.
  void send(std::span<const RowChange> changes, BatchLimits limits);

 private:
  struct Pending {
    const RowChange* row;
    Operation operation;
    bool may_be_there = false;  // from an earlier try
  };

  [[nodiscard]] std::vector<Pending> without_those_stored(Service& service, std::span<const RowChange> changes);
  void write(Service& service, std::vector<Pending> rows);

  const Endpoint& endpoint_;
  const SessionContext& context_;
  Table table_;
  KeyNotes* notes_;
  bool looks_first_;
  std::atomic<int64_t>& rows_stored_;
  std::vector<std::unique_ptr<Service>> services_;
};

}  // namespace penstock::tablestore
