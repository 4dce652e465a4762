#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "connectors/binlog/layouts.h"
#include "connectors/binlog/row_decoder.h"
#include "connectors/binlog/transactions.h"

namespace penstock::binlog {

// Reads the statement of a query event, whatever character set its session had.
Statement read_logged_statement(const HeldEvents::Held& event, bool mariadb, Charsets& charsets, Inquiries& inquiries);

// Turns the events of a binlog into the changes of the followed tables.
class Decoder {
 public:
  // `layouts` are those at `start`.
  Decoder(std::span<const Followed> tables, Layouts layouts, Position start, bool mariadb, Inquiries& inquiries);
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  // Nothing if it needs another event.
  std::optional<LogEvent> next(std::span<Batch> batches);
  void take(std::string_view event) { has_ended_ = transactions_.take(event); }

  // These three are as of the last commit.
  [[nodiscard]] const Position& position() const { return transactions_.position(); }
  [[nodiscard]] const std::string& saved_layouts() const { return saved_layouts_; }
  [[nodiscard]] const FileIdentity& file() const { return transactions_.file(); }

 private:
  void replay(const HeldEvents::Held& event);
  void follow(Statement statement);
  void refuse_if_written(const Statement& statement);
  LogEvent finish();

  std::span<const Followed> tables_;
  Layouts layouts_;
  std::string saved_layouts_;
  bool mariadb_;
  Inquiries& inquiries_;
  Charsets charsets_;
  Transactions transactions_;
  std::vector<std::unique_ptr<RowDecoder>> decoders_;  // for each table

  bool has_ended_ = false;         // a transaction is whole, and is being given out
  std::optional<size_t> reading_;  // the table whose event has rows left
  bool layouts_changed_ = false;
  std::vector<LogEvent> truncated_;  // to give at once
  std::vector<LogEvent> widened_;    // to give once the position has moved
  std::vector<LogEvent> closing_;    // those and the commit, the last first
};

}  // namespace penstock::binlog
