#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/batch.h"
#include "core/error.h"
#include "core/types.h"

namespace penstock {

// A table whose changes are wanted.
struct Followed {
  Table table;    // as Source::describe gave it when the stream started
  Schema fields;  // the columns of its batches: a choice of table.fields that includes the primary key
};

// Where a stream is in a log. It is plain text, so that it can be stored.
struct LogMark {
  std::string position;  // between two transactions, as the user would write it
  std::string context;   // what else is needed to decode from there on, such as the tables' columns at that point
};

struct LogEvent {
  enum class Kind : uint8_t {
    // Rows were added to the batch of `table`, each with its Change, and each value just as a Reader would give it.
    // An update is a before_update row and then an after_update row.
    rows,
    truncate,  // `table` was emptied
    // `table` has new columns, which Source::describe knows. Comes only between transactions. Reading may go on
    // without them, and a log started at mark() delivers them if they are among the followed fields.
    widened,
    // A transaction has ended, or the log has moved on without touching a followed table. mark() is now past it.
    commit,
    idle,  // nothing came in time
  };
  Kind kind = Kind::idle;
  size_t table = 0;
  int64_t time = 0;  // for rows and commit: when the source made the change, as an instant; 0 if unknown
};

// The committed changes of one server, in order. From the same mark it always gives the same rows in the same order.
// A change to a followed table that cannot be given exactly is an Error, never passed over.
class ChangeLog {
 public:
  virtual ~ChangeLog() = default;

  // Each missing setting or privilege, and each table that cannot be followed, with the statement that cures it.
  virtual std::vector<Error> check(std::span<const Followed> tables) = 0;
  // Whether the rows before an update or a delete hold every field. If not, they hold the primary key and NULLs.
  virtual bool has_old_rows(const Table& table) = 0;
  // Whether two rows may share a primary key in the middle of a transaction.
  virtual bool defers_key(const Table& /*table*/) { return false; }

  // Makes the server keep the changes of these tables, and throws if another process is running this stream.
  // Gives a mark at or before the moment that any later read of the tables sees, without holding writers up for long.
  // Called at every start, with all the tables; a stream that is resuming ignores the mark.
  virtual LogMark prepare(std::span<const Followed> tables) = 0;
  // For a stream that is resuming: its context, with what prepare() has seen of the tables and columns that are new.
  virtual std::string extend(const std::string& context) { return context; }
  // A position that every transaction committed so far lies before. May be called at any time.
  virtual std::string end_position() = 0;

  // Throws if the server no longer has the log from there. The context is empty when the user gave the position, and
  // lacks tables that were added to the stream since. `tables` outlives the reading. May be called again, to go back.
  virtual void start(std::span<const Followed> tables, const LogMark& from) = 0;
  // `batches` has one batch for each table, which grows as needed, by about a megabyte at most or else by one change.
  // The caller may empty them between calls.
  virtual LogEvent next(std::span<Batch> batches, std::chrono::milliseconds wait) = 0;
  [[nodiscard]] virtual LogMark mark() const = 0;  // after the last commit event, or else where reading started
  // Whether mark() has reached a position that end_position() gave. It does so even if nobody writes any more.
  [[nodiscard]] virtual bool has_reached(const std::string& position) const = 0;
  // Everything before this position is safe elsewhere, so that the server may discard it.
  virtual void acknowledge(const std::string& position) = 0;
  // Called about once a second while next() is not.
  virtual void keep_alive() = 0;

  // Removes what prepare() left on the server, if anything.
  virtual void drop() = 0;
};

}  // namespace penstock
