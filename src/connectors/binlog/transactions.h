#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "connectors/binlog/held_events.h"
#include "connectors/binlog/position.h"

namespace penstock::binlog {

// Gathers the events of a binlog into committed transactions. The binlog also holds what was rolled back after a write
// to a table without transactions, and XA transactions from when they were prepared.
class Transactions {
 public:
  using FindTable = std::function<std::optional<size_t>(std::string_view space, std::string_view name)>;
  using Prepared = std::map<std::string, HeldEvents>;  // by XID
  // Gives an XA transaction that was prepared before reading began, and maybe others that are still open at `commit`.
  using FindPrepared = std::function<Prepared(const std::string& xid, const FilePosition& commit)>;

  // Without `find_prepared`, such transactions are passed over.
  Transactions(Position start, FindTable find_table, FindPrepared find_prepared = {})
      : position_(std::move(start)), find_table_(std::move(find_table)), find_prepared_(std::move(find_prepared)) {}

  // True if the event ends a transaction, or stands between two. Then take events(), and call settle().
  bool take(std::string_view bytes);
  HeldEvents& events() { return held_; }
  [[nodiscard]] int64_t time() const { return time_; }
  void settle();

  [[nodiscard]] const Position& position() const { return position_; }  // as of the last settle()
  [[nodiscard]] const FilePosition& here() const { return here_; }      // past the last event
  [[nodiscard]] const FileIdentity& file() const { return file_; }
  Prepared& prepared() { return prepared_; }

 private:
  bool take_event(const Event& event);
  void begin(const Event& event);
  void take_mysql_gtid(const Event& event);
  void take_mariadb_gtid(const Event& event);
  bool take_query(const Event& event);
  void take_savepoint(const Query& query);
  void take_outcome(std::string_view xid, bool committed);
  void take_prepare(const Event& event);
  void take_table_map(const Event& event);
  void take_rows(const Event& event);
  void hold(const Event& event, size_t table = 0);

  Position position_;
  FindTable find_table_;
  FindPrepared find_prepared_;
  FilePosition here_;
  FileIdentity file_;
  bool has_checksums_ = false;
  Prepared prepared_;
  Buffer scratch_;

  // The transaction being read.
  bool open_ = false;
  bool grouped_ = false;     // it lasts until a commit; otherwise it is one statement
  bool unfinished_ = false;  // an ALTER that MariaDB logs at its start too, or that failed
  Gtid gtid_;
  int64_t time_ = 0;
  HeldEvents held_;
  std::vector<std::pair<uint64_t, std::optional<size_t>>> tables_;  // by their ids in the log
  std::vector<std::pair<std::string, HeldEvents::Savepoint>> savepoints_;
};

}  // namespace penstock::binlog
