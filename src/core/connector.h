#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/batch.h"
#include "core/change_log.h"
#include "core/create_options.h"
#include "core/endpoint.h"
#include "core/error.h"
#include "core/types.h"
#include "core/watchdog.h"

// What a connector provides. It describes tables, plans splits, decodes, encodes and classifies errors; threads,
// batching, retries and progress belong to the engine. Each object here is used by one thread at a time.
namespace penstock {

using Notify = std::function<void(const std::string&)>;

// What the engine lends to the connections of one attempt.
struct SessionContext {
  Watchdog& watchdog;
  Notify notice;
  std::string token;  // marks this attempt's sessions on the server: see Catalog::evict
  size_t memory = 0;
  std::vector<Endpoint> targets;  // all that the run writes to: an embedded database opens once, for both uses
  std::filesystem::path spill_folder = std::filesystem::temp_directory_path();  // for what does not fit in memory
  std::filesystem::path home;  // for what must outlast the run; may be empty
};

class Catalog {
 public:
  virtual ~Catalog() = default;

  // Where unqualified names are; empty if the connection names no database.
  virtual std::string default_space() = 0;
  virtual Names list_spaces() = 0;  // without the system's own
  struct Entry {
    std::string name;
    bool derived = false;  // a view or a partition: it can be named, but `*` passes over it
  };
  virtual std::vector<Entry> list_tables(const std::string& space) = 0;
  // Those of the tables that exist, in any order, with few round trips.
  virtual std::vector<Table> describe(std::span<const TableName> names) = 0;
  virtual Names list_partitions(const TableName& /*table*/) { return {}; }  // those that an output can name
  // Ends what is left of an earlier attempt on the server, so that its locks and open transactions go.
  virtual void evict(const std::string& /*token*/) {}
};

// What to read from one table, or from a query.
struct Scan {
  Table table;        // for a query, only the fields
  std::string query;  // empty for a table
  Schema fields;      // a choice of table.fields, in the order wanted
  std::string filter;
  bool has_chosen_fields = false;  // the user has listed them
};

// A part of a scan. Splits are plain data, so that they can be stored or sent to another machine.
struct Split {
  enum class By : uint8_t { whole, key, null_key, pages };
  By by = By::whole;
  Names key;
  Names lower, upper;              // [lower, upper), as text; an empty bound is open
  size_t stripe = 0, stripes = 1;  // of rows that the engine has put aside: one chunk in every `stripes`
};

struct SplitRequest {
  size_t count = 1;
  size_t readers = 1;  // more splits than this are a waste where each has to scan the whole table
  Names key;           // the user's choice; empty to let the source choose
  // Ask for ranges of the primary key, which still mean the same rows in a later run.
  bool stable = false;
};

class Reader {
 public:
  virtual ~Reader() = default;
  // `scan` outlives the reading of the split.
  virtual void start(const Scan& scan, const Split& split) = 0;
  // Adds rows to the first scan.fields.size() columns until the batch is full. False once the split has ended,
  // which may be after adding rows.
  virtual bool read(Batch& batch) = 0;
};

enum class Consistency : uint8_t { snapshot, per_split };

class Source : public Catalog {
 public:
  virtual Schema describe_query(const std::string& query) = 0;
  // Throws if the server would refuse the scan: a wrong filter, a missing privilege.
  virtual void check(const Scan& /*scan*/) {}
  // Whether separate statements can read the same moment.
  [[nodiscard]] virtual bool has_snapshots() const { return true; }
  // The server's clock as a timestamp or an instant, if it has one.
  virtual std::optional<std::string> now(Kind /*kind*/) { return std::nullopt; }
  // Splits that together hold each row once. There may be fewer than asked for.
  virtual std::vector<Split> plan(const Scan& scan, const SplitRequest& request) = 0;
  // Between one and `count` readers. Under Consistency::snapshot they all see the same moment.
  virtual std::vector<std::unique_ptr<Reader>> open_readers(std::span<const Scan* const> scans, size_t count,
                                                            Consistency consistency) = 0;
  // Names the present moment, and keeps it for as long as this source is open. Its readers see that moment, and so do
  // those of a source on any machine that adopts it. Empty if the server cannot do that.
  virtual std::string hold_moment(std::span<const Scan* const> /*scans*/) { return {}; }
  virtual void adopt_moment(const std::string& /*name*/) {}
  // The server's log, on connections of its own. `stream` is a name of lower-case letters, digits and `_`, at most 40
  // long, that is the same in every run of one stream.
  virtual std::unique_ptr<ChangeLog> open_log(const std::string& /*stream*/) {
    throw Error(ErrorKind::invalid, "this source has no change log to follow");
  }
};

enum class WriteMode : uint8_t { insert, upsert, replace };

struct WritePlan {
  Table table;
  Schema fields;  // the columns of each batch: fields of the table, in values that fit them
  bool upsert = false;
  Names key;                // for an upsert: a unique key of the table
  Names exact_keys;         // text columns of the key in which the source tells apart what the target may not
  bool keys_repeat = true;  // false when no key can come twice
  BatchLimits batch;        // of one request, for Traits::batches_itself
};

class Writer {
 public:
  virtual ~Writer() = default;
  // Sends or buffers rows [begin, end). In an upsert the last row of a key wins.
  virtual void write(const Batch& batch, size_t begin, size_t end) = 0;
  // Returns once the server has taken every row so far. Nothing else is asked of the sink between a write and this.
  virtual void flush() = 0;
};

using LedgerEntries = std::map<std::string, std::string>;

// One session with a target.
class Sink : public Catalog {
 public:
  struct Traits {
    BatchLimits batch;            // when to flush, unless the pipeline says
    bool many_sessions = true;    // several sessions can write to one table at once
    bool shared_upserts = true;   // and upsert into it
    bool staged_create = true;    // publish() works
    bool savepoints = true;       // mark() and undo() work
    bool transactions = true;     // if not, flushed rows are visible and stay, and begin() and commit() do nothing
    bool always_new = false;      // a file: every run creates it, and publish() takes the place of the old one
    bool replaces = true;         // mode replace works
    bool batches_itself = false;  // a writer sends by WritePlan::batch, several requests at a time, and needs no flush
    // Without transactions, yet a flush lands whole or not at all, and so does all from begin_with_receipt() to
    // commit().
    bool atomic_writes = false;
    bool overwrites_keys = false;  // a row whose key is there already takes its place, without an error
    // create_like(), await_rows() and merge() work, and other machines can fill the work table, a commit each.
    bool merges = false;
  };
  [[nodiscard]] virtual Traits traits() const = 0;

  // Throws, without changing anything, if the account may not write the plan in that mode, or create its table.
  virtual void check_privileges(const WritePlan& /*plan*/, WriteMode /*mode*/, bool /*exists*/) {}

  // Creates a table that holds the fields of `model` without loss. If `staged_as` is given, the table gets that name
  // for now, and may lack its key until publish().
  virtual void create(const Table& model, const CreateOptions& options, const std::optional<TableName>& staged_as) = 0;
  virtual void publish(const Table& model, const TableName& staged_as) = 0;
  // The table that create() would make, if that may refuse values which the model holds.
  virtual std::optional<Table> foresee(const Table& /*model*/, const CreateOptions& /*options*/) {
    return std::nullopt;
  }
  // Adds a nullable column that holds the field without loss. Called outside a transaction.
  virtual void add_column(const TableName& /*table*/, const Field& /*field*/) { throw unable("add a column"); }
  virtual void drop(const TableName& table) = 0;  // if it exists
  virtual void execute(const std::string& /*statements*/) { throw unable("run SQL"); }
  // Waits, up to the timeout, to be the only session that holds `name`. False if another still does.
  virtual bool lock(const std::string& /*name*/) { return true; }
  virtual void unlock(const std::string& /*name*/) {}

  virtual void begin() = 0;
  virtual void commit() = 0;
  // undo() takes back, also after an error, what the transaction did since mark(); unmark() keeps it.
  virtual void mark() {}
  virtual void undo() {}
  virtual void unmark() {}
  // Removes every row, inside the transaction, without disturbing readers.
  virtual void clear(const Table& /*table*/) { throw unable("replace its rows"); }
  virtual std::unique_ptr<Writer> open_writer(const WritePlan& plan) = 0;
  // A writer that deletes the rows whose keys it is given, if they exist: plan.fields are the fields of plan.key.
  // A stream keeps its writers open across transactions, and flushes one before it writes to another.
  virtual std::unique_ptr<Writer> open_remover(const WritePlan& /*plan*/) { throw unable("delete rows"); }
  // Once the rows are in: moves the counters behind the written columns past their values.
  virtual void advance_counters(const WritePlan& /*plan*/) {}
  struct Reference {
    std::string child, parent;
  };
  virtual std::vector<Reference> references(const std::string& /*space*/) { return {}; }  // the foreign keys within it
  // Deletes, inside the transaction, the rows that have one of these lists of values (as value_string gives them).
  virtual void remove(const Table& /*table*/, const Schema& /*key*/, const std::vector<Names>& /*values*/) {
    throw unable("delete rows");
  }
  // Gives a row another key, inside the transaction, unless a second row has that key. A target in which a row is no
  // more than what is written to it need not.
  virtual void change_key(const Table& /*table*/, const Schema& /*key*/, const Names& /*from*/, const Names& /*to*/) {}
  // Whether some row has these values (as value_string gives them); nothing if the account may not look.
  virtual std::optional<bool> contains(const TableName& /*table*/, const Schema& /*fields*/, const Names& /*values*/) {
    return std::nullopt;
  }
  virtual std::optional<int64_t> count_rows(const TableName& /*table*/) { return std::nullopt; }  // likewise

  // The ledger: a small table in which progress commits together with the rows. Only where work tables may be kept.
  virtual bool may_keep_work_tables(const std::string& /*space*/) { return false; }
  virtual void create_ledger(const TableName& /*ledger*/) { throw unable("keep a ledger"); }
  virtual std::optional<LedgerEntries> read_ledger(const TableName& /*ledger*/) { return std::nullopt; }
  // Fails on a name that the ledger already has.
  virtual void add_to_ledger(const TableName& /*ledger*/, const LedgerEntries& /*entries*/) {
    throw unable("keep a ledger");
  }
  virtual void remove_from_ledger(const TableName& /*ledger*/, const std::string& /*prefix*/) {}

  // Without transactions an unfinished insert is run again from its start. To make that harmless, a sink may keep notes
  // in this folder, which stays until the insert is complete or restarted.
  virtual void keep_notes_in(const std::filesystem::path& /*folder*/) {}
  // The rows that the server has acknowledged in this session, if they stay although the load fails.
  [[nodiscard]] virtual int64_t rows_stored() const { return 0; }

  // An empty twin of the table, with at least its `fields`. False if the account may not have one.
  virtual bool create_like(const Table& /*table*/, const TableName& /*work*/) { return false; }
  // Waits until a work table shows exactly this many rows, or throws.
  virtual void await_rows(const TableName& /*work*/, int64_t /*rows*/) {}
  // Inside a transaction: by its commit, the rows of the work table are written to plan.table in that mode.
  virtual void merge(const WritePlan& /*plan*/, const TableName& /*work*/, WriteMode /*mode*/) {
    throw unable("merge tables");
  }

  // Without a ledger: a transaction whose outcome can be asked for later. `name` is the same in every run.
  virtual void begin_with_receipt(const std::string& /*name*/) { begin(); }
  virtual std::string prepare_receipt() { return {}; }  // called just before commit()
  virtual std::optional<bool> was_committed(const std::string& /*receipt*/) { return std::nullopt; }

 private:
  static Error unable(const std::string& action) { return {ErrorKind::failed, "this target cannot " + action}; }
};

// The ways into one connector. The first two connect at once, and `context` outlives their result.
struct Connector {
  std::unique_ptr<Source> (*open_source)(const Endpoint& endpoint, const SessionContext& context);
  std::unique_ptr<Sink> (*open_sink)(const Endpoint& endpoint, const SessionContext& context);
  // For a product without CREATE TABLE: what Sink::create would make, for people to read.
  std::string (*describe_creation)(const Table& model, const CreateOptions& options) = nullptr;
};

}  // namespace penstock
