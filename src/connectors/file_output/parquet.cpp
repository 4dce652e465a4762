#include <fmt/format.h>
#include <condition_variable>
#include <future>

#include "connectors/duckdb/bridge.h"
#include "connectors/duckdb/staging_table.h"
#include "connectors/duckdb/types.h"
#include "connectors/file_output/format.h"
#include "core/strings.h"

namespace penstock::file_output {
namespace {

// DuckDB lays out 2,048 rows of each column, however few there are.
constexpr size_t kColumnBuffers = size_t{64} << 10;

// DuckDB would write a 128-bit integer as a double, and cut an interval to milliseconds: those go as text.
Field parquet_field(const Field& field) {
  std::string type = duckdb::column_type(field);
  for (const char* lossy : {"HUGEINT", "INTERVAL", "BIGNUM", "TIME WITH TIME ZONE"}) {
    if (type.contains(lossy)) type = "VARCHAR";
  }
  return duckdb::make_field(field.name, type);
}

// DuckDB writes the file in one statement, on a thread of its own, and takes one batch while the next is being filled.
class ParquetDraft : public Draft {
 public:
  ParquetDraft(const std::filesystem::path& file, Schema fields, Compression compression, const SessionContext& context)
      : rows_(std::move(fields), [this] { return [this] { return take(); }; }),
        session_(duckdb::Database::in_memory(duckdb::Database::Reach::writes_files, context), context) {
    constexpr const char* kCodecs[] = {"snappy", "uncompressed", "gzip", "zstd"};
    const size_t buffers = rows_.fields().size() * kColumnBuffers;
    // A row group is held in memory. To limit its bytes DuckDB wants the order given up, but one thread keeps it.
    const std::string copy = fmt::format(
        "SET preserve_insertion_order = false; "
        "COPY ({}) TO {} (FORMAT parquet, COMPRESSION {}, ROW_GROUP_SIZE_BYTES {}, STRING_DICTIONARY_PAGE_SIZE_LIMIT "
        "1048576, USE_TMP_FILE false)",
        rows_.select(0), session_.syntax().text(file.string()), kCodecs[static_cast<size_t>(compression)],
        std::max(context.memory / 16, buffers));
    session_.make_room(buffers);
    filling_.reset(rows_.fields(), {});
    writing_ = std::async(std::launch::async, [this, copy] {
      try {
        session_.execute(copy);
      } catch (...) {
        become(State::abandoned);
        throw;
      }
    });
  }
  ParquetDraft(const ParquetDraft&) = delete;
  ParquetDraft& operator=(const ParquetDraft&) = delete;
  ~ParquetDraft() override { become(State::abandoned); }

  [[nodiscard]] const Schema& fields() const override { return rows_.fields(); }

  void write(const Batch& batch, size_t begin, size_t end) override {
    const std::vector<Fault> faults = duckdb::unfit_values(fields(), duckdb::columns_of(batch), begin, end);
    if (!faults.empty()) throw Error(ErrorKind::data, faults[0].reason).column(faults[0].column);
    filling_.append(batch, begin, end);
    if (duckdb::is_worth_lending(filling_)) hand_over(State::offered);
  }

  void close() override {
    hand_over(State::offered);
    hand_over(State::ended);
    await_writing();
  }

 private:
  enum class State : uint8_t { taken, wanted, offered, ended, abandoned };

  void become(State state) {
    const std::scoped_lock lock(mutex_);
    state_ = state;
    changed_.notify_all();
  }

  void hand_over(State state) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return state_ == State::wanted || state_ == State::abandoned; });
    if (state_ == State::abandoned) return await_writing();
    std::swap(filling_, lent_);
    filling_.reset(fields(), {});
    state_ = state;
    changed_.notify_all();
  }

  // The rows of a statement that failed are gone, so no single one can be set aside.
  void await_writing() {
    try {
      writing_.get();
    } catch (const Error& error) {
      throw Error(error).reclassify(error.kind() == ErrorKind::data ? ErrorKind::failed : error.kind());
    }
  }

  const Batch* take() {
    std::unique_lock lock(mutex_);
    if (state_ == State::taken) state_ = State::wanted;
    changed_.notify_all();
    changed_.wait(lock, [this] { return state_ != State::wanted; });
    if (state_ == State::abandoned) throw Error(ErrorKind::cancelled, "the file is no longer wanted");
    if (state_ == State::ended) return nullptr;
    state_ = State::taken;
    return &lent_;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  State state_ = State::taken;
  Batch filling_, lent_;
  duckdb::LentRows rows_;
  duckdb::Session session_;
  std::shared_future<void> writing_;  // waited for before the rest goes
};

}  // namespace

std::unique_ptr<Draft> start_parquet(const std::filesystem::path& file, const Schema& fields,
                                     const FileOutputOptions& options, const SessionContext& context) {
  Schema stored;
  for (const Field& field : fields) stored.push_back(parquet_field(field));
  return std::make_unique<ParquetDraft>(file, std::move(stored), options.compression, context);
}

}  // namespace penstock::file_output
