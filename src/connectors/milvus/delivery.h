#pragma once

#include <atomic>

#include "connectors/milvus/connection.h"
#include "connectors/milvus/dynamic_fields.h"
#include "connectors/milvus/schema.h"
#include "connectors/services/key_notes.h"

namespace penstock::milvus {

// What the writers of one session share.
struct Tally {
  std::atomic<int64_t> rows_stored = 0;
  std::atomic<uint64_t> timestamp = 0;  // a look-up has to see every write up to it; 0 for all there are
};

// What it takes to get one batch of rows into a collection exactly, worked out once for a plan.
class Delivery {
 public:
  // An insert needs `notes`. Throws if the plan cannot be carried out safely.
  Delivery(Connection& connection, Collection collection, std::string partition, const WritePlan& plan, KeyNotes* notes,
           Tally& tally);

  // The columns of a batch to send. The key is first, unless the server makes it up; then come the other fields of the
  // plan, and last kDynamicField.
  [[nodiscard]] const std::vector<const FieldSchema*>& fields() const { return fields_; }
  [[nodiscard]] const DynamicFields& dynamic_fields() const { return dynamic_; }

  // These may be called from several threads at once, for rows that share no key. In an upsert no key comes twice.
  void send(Connection& connection, Batch& rows, Request& scratch) const;
  // From now on, others may have written to the collection.
  void expect_other_writers() { has_only_our_rows_ = has_only_our_rows_ && !is_loaded_; }

 private:
  void prepare_insert(Connection& connection);
  void prepare_upsert(const WritePlan& plan, Connection& connection);
  void take_back_made_up_keys(Connection& connection);
  bool claim_keys(Connection& connection, const Batch& rows) const;
  std::vector<const FieldSchema*> add_kept_values(Connection& connection, Batch& rows) const;
  void remove_from_other_partitions(Connection& connection, const Batch& rows) const;

  struct Mutation {
    const Batch& rows;
    const std::vector<const FieldSchema*>& fields;
    bool upsert;
  };
  void mutate(Connection& connection, const Mutation& mutation, size_t begin, size_t end, Request& request) const;

  Collection collection_;
  std::string partition_;
  DynamicFields dynamic_;
  KeyNotes* notes_;
  Tally& tally_;
  bool upsert_;
  size_t most_bytes_;
  std::vector<const FieldSchema*> fields_;
  std::vector<const FieldSchema*> kept_;  // the key, and the fields whose stored values an upsert has to carry over
  Names other_partitions_;
  bool is_loaded_ = false;
  std::atomic<bool> has_only_our_rows_ = false;
};

// Throws a data error if the JSON object that ends `objects` is more than Milvus takes.
void check_dynamic_size(const Column& objects, size_t row);

}  // namespace penstock::milvus
