#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "connectors/changes/cursor.h"
#include "connectors/pgoutput/lsn.h"
#include "connectors/postgres/row_decoder.h"
#include "core/change_log.h"

namespace penstock::pgoutput {

struct ColumnType {
  uint32_t oid = 0;
  int modifier = -1;
  auto operator<=>(const ColumnType&) const = default;
};

// A table or a partition, as the log describes it before its rows.
struct Relation {
  struct Column {
    std::string name;
    ColumnType type;
    bool identifies = false;  // it is part of the replica identity
  };
  uint32_t oid = 0;
  std::vector<Column> columns;
};

// What decoding needs to know that is not in the messages.
class Inquiries {
 public:
  virtual ~Inquiries() = default;

  // Which followed table the rows belong to, if any. Throws if they are no longer the same rows.
  virtual std::optional<size_t> admit(const Relation& relation) = 0;
  // The type that a column had in the log. Throws unless `wanted` holds each of its values.
  virtual Field logged_as(size_t table, const Field& wanted, ColumnType type) = 0;
  virtual bool has_old_rows(size_t table) = 0;
  virtual Error lacks_old_row(size_t table) = 0;
  virtual size_t count_partitions(size_t table) = 0;  // 1 without any
  // As changes::RowLookup::complete, once the transaction can be seen.
  virtual bool look_up(uint32_t transaction, size_t table, std::span<const size_t> missing, Batch& batch) = 0;
};

// Turns the messages of pgoutput, protocol version 1, into the changes of the followed tables.
class Decoder {
 public:
  Decoder(std::span<const Followed> tables, Lsn start, Inquiries& inquiries)
      : tables_(tables), inquiries_(inquiries), position_(start) {}

  // Gives `rows` or `commit`, if the message means one of them.
  std::optional<LogEvent> take(std::string_view message, std::span<Batch> batches);
  std::optional<LogEvent> take_truncation();  // one of those that the last message meant
  // The server has sent all that committed before `sent`. True if that moves the position.
  bool take_progress(Lsn sent);

  [[nodiscard]] bool in_transaction() const { return in_transaction_; }
  [[nodiscard]] Lsn position() const { return position_; }  // past the last commit

 private:
  struct Value {
    char form;  // 'n' for NULL, 'u' for unchanged and not sent, 't' for text, 'b' for binary
    std::string_view bytes;
  };
  using Tuple = std::vector<Value>;
  struct Cell {
    std::optional<size_t> place;  // in a tuple
    bool is_key = false;
    postgres::DecodeValue from_text = nullptr, from_binary = nullptr;
  };
  struct Plan {
    std::optional<size_t> table;
    size_t width = 0;  // of a tuple
    bool has_old_rows = false, identifies_rows = true;
    std::vector<Cell> cells;  // one for each field
  };

  void take_relation(changes::Cursor in);
  void take_truncate(changes::Cursor in);
  std::optional<LogEvent> take_change(char kind, changes::Cursor in, std::span<Batch> batches);
  [[nodiscard]] const Plan& plan_of(uint64_t oid) const;
  static void read_tuple(changes::Cursor& in, size_t width, Tuple& tuple);
  void add_old_row(const Plan& plan, const Tuple& tuple, Change change, Batch& batch);
  void add_new_row(const Plan& plan, Change change, Batch& batch);
  void set(const Plan& plan, size_t index, const Value& value, Batch& batch) const;

  std::span<const Followed> tables_;
  Inquiries& inquiries_;
  std::unordered_map<uint32_t, Plan> plans_;  // by relation

  Lsn position_;
  bool in_transaction_ = false;
  uint32_t transaction_ = 0;
  int64_t time_ = 0;
  std::vector<LogEvent> truncated_;
  std::vector<size_t> missing_;
  Tuple old_, new_;
};

}  // namespace penstock::pgoutput
