#pragma once

#include "engine/attempt.h"
#include "engine/feed.h"
#include "engine/increment.h"
#include "transforms/query.h"

namespace penstock {

// An input step, connected, with its tables found and described.
class Input : public Origin {
 public:
  Input(Attempt& attempt, const std::string& name, const InputStep& options);

  [[nodiscard]] const InputStep& options() const { return options_; }
  // Before any feed: reads only these fields, and the key. If one is missing all stay, for the error to choose among.
  void narrow_to(const transforms::FieldNames& needed);
  // From now on reads only the rows that `increment` has not delivered yet.
  void narrow_to(Increment& increment);
  void sift(size_t piece, Batch& batch) override;

  // The union of these pieces. Throws, naming table and column, if their structures differ.
  [[nodiscard]] Feed feed(std::vector<size_t> chosen);
  [[nodiscard]] Feed feed_of_all();
  [[nodiscard]] Source& source() { return *source_; }
  [[nodiscard]] Consistency consistency() const { return consistency_; }
  const std::string& moment();  // as Source::hold_moment, from the first call on
  // Throws if the server would refuse to read any of the tables.
  void check();

  [[nodiscard]] bool can_resume() const override;
  std::vector<Split> plan(size_t piece, size_t lanes, bool stable) override;
  std::span<const std::unique_ptr<Reader>> readers(size_t wanted, const std::string& owner) override;

 private:
  std::vector<Table> find_tables();
  [[nodiscard]] std::vector<const Scan*> scans() const;
  [[nodiscard]] Schema choose_fields(const Table& table) const;
  [[nodiscard]] Table shape_of(const Piece& piece) const;
  [[nodiscard]] bool reads_in_parallel() const {
    return source_->has_snapshots() || consistency_ == Consistency::per_split;
  }

  Attempt& attempt_;
  const InputStep& options_;
  std::unique_ptr<Source> source_;
  Consistency consistency_;
  std::vector<std::unique_ptr<Reader>> readers_;
  std::optional<std::string> moment_;
  Increment* increment_ = nullptr;
};

// Whether one step reads the input, and nothing else depends on the types of its fields.
bool has_one_use(const Pipeline& pipeline, const std::string& input);

// The tables, in the order named. Throws if one is missing.
std::vector<Table> describe_in_order(Catalog& catalog, const std::vector<TableName>& names);

}  // namespace penstock
