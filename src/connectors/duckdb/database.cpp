#include "connectors/duckdb/database.h"

#include <unistd.h>

#include <fmt/format.h>
#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <thread>

#include "connectors/duckdb/chunk_guard.h"
#include "connectors/duckdb/lent_rows.h"
#include "connectors/duckdb/session.h"
#include "core/strings.h"

namespace penstock::duckdb {
namespace {

constexpr size_t kMebibyte = size_t{1} << 20;
constexpr size_t kLeastMemory = 32 * kMebibyte;
constexpr size_t kMemoryPerThread = 64 * kMebibyte;

// A file's cache fills all that it is given, so a file that is only read makes way for one that is written.
size_t memory_for(Database::Access access, const SessionContext& context) {
  const bool writes_duckdb = std::ranges::contains(context.targets, "duckdb", &Endpoint::system);
  return context.memory / (access == Database::Access::read && writes_duckdb ? 8 : 2);
}

size_t threads_for(size_t memory) {
  return std::clamp<size_t>(memory / kMemoryPerThread, 1, std::max(std::thread::hardware_concurrency(), 1U));
}

// DuckDB makes the folder when it first spills, and removes it when it closes.
std::string new_spill_folder(const SessionContext& context) {
  static std::atomic<int> count = 0;
  return context.spill_folder / fmt::format("penstock-spill-{}-{}", getpid(), ++count);
}

// Opening and closing both hold the mutex, so a file is never opened while its last instance is still closing.
struct OpenFiles {
  std::mutex mutex;
  std::map<std::filesystem::path, std::weak_ptr<Database>> instances;
};

OpenFiles& open_files() {
  static OpenFiles files;
  return files;
}

std::atomic<bool> is_confined = false;

void shut_in(const std::shared_ptr<Database>& database, const SessionContext& context) {
  Session session(database, context);
  session.execute("SET enable_external_access = false");
  // Some settings name a file to write to.
  if (!is_confined) return;
  session.execute(
      "SET allowed_configs = ['TimeZone', 'Calendar', 'streaming_buffer_size', 'max_memory']; SET lock_configuration = "
      "true");
}

// Under its own name, a file called sales.duckdb would make every name in a schema called sales ambiguous.
void attach(const std::shared_ptr<Database>& database, const std::filesystem::path& file, bool read_only,
            const SessionContext& context) {
  Session(database, context)
      .execute(fmt::format("ATTACH {} AS penstock_file (TYPE duckdb{})", enclose(file.string(), '\''),
                           read_only ? ", READ_ONLY" : fmt::format(", ROW_GROUP_SIZE {}", kRowGroup)));
}

}  // namespace

Database::Database(size_t memory, size_t threads, const SessionContext& context)
    : memory_(std::max(memory, kLeastMemory)) {
  const std::pair<const char*, std::string> options[] = {
      {"autoinstall_known_extensions", "false"}, {"autoload_known_extensions", "false"},
      {"allow_persistent_secrets", "false"},     {"enable_external_file_cache", "false"},
      {"allocator_flush_threshold", "4MiB"},     {"allocator_bulk_deallocation_flush_threshold", "4MiB"},
      {"write_buffer_row_group_count", "1"},     {"memory_limit", fmt::format("{}KiB", memory_ >> 10)},
      {"threads", std::to_string(threads)},      {"temp_directory", new_spill_folder(context)},
  };
  const c::Library& duck = c::library();
  c::Owned<c::Config> config;
  c::Owned<char> error;
  c::State state = duck.create_config(std::out_ptr(config));
  for (const auto& [name, value] : options) {
    if (state == c::kSuccess) state = duck.set_config(config.get(), name, value.c_str());
  }
  if (state == c::kSuccess) state = duck.open_ext(nullptr, std::out_ptr(handle_), config.get(), std::out_ptr(error));
  if (state != c::kSuccess) throw classify(fmt::format("cannot start DuckDB: {}", error ? error.get() : "bad setting"));
  LentRows::define_function(connect().get());
  // DuckDB does not count the text in a result's buffer, so the buffer is to hold one chunk.
  session_setup_ = "SET TimeZone = 'UTC'; SET Calendar = 'gregorian'; SET streaming_buffer_size = '128B'";
}

c::Owned<c::Connection> Database::connect() const {
  c::Owned<c::Connection> connection;
  if (c::library().connect(handle_.get(), std::out_ptr(connection)) != c::kSuccess)
    throw Error(ErrorKind::failed, "cannot connect to DuckDB");
  return connection;
}

void Database::confine() { is_confined = true; }

std::shared_ptr<Database> Database::in_memory(Reach reach, const SessionContext& context) {
  const size_t memory = context.memory / 2;
  auto database = std::make_shared<Database>(memory, reach == Reach::reads_files ? threads_for(memory) : 1, context);
  reach == Reach::nothing ? shut_in(database, context) : define_chunk_guard(database->connect().get());
  return database;
}

std::shared_ptr<Database> Database::open_file(const std::filesystem::path& file, Access access,
                                              const SessionContext& context) {
  const std::filesystem::path path = std::filesystem::weakly_canonical(file);
  std::shared_ptr<Database> shared;  // outlives the lock, which its deleter takes
  const std::scoped_lock lock(open_files().mutex);
  std::weak_ptr<Database>& instance = open_files().instances[path];
  shared = instance.lock();
  if (!shared) {
    const bool read_only = access == Access::read;
    const size_t memory = memory_for(access, context);
    // Each flush is one task. With more threads the caller would spin while another ran it.
    shared = std::make_shared<Database>(memory, read_only ? threads_for(memory) : 1, context);
    attach(shared, path, read_only, context);
    if (is_confined) shut_in(shared, context);
    shared->access_ = access;
    shared->session_setup_ += "; USE penstock_file";
    instance = shared;
  }
  if (access == Access::write && shared->access_ == Access::read) {
    throw Error(ErrorKind::failed, fmt::format("{} is open for reading only in this process", path.string()));
  }
  return {shared.get(), [shared](Database*) mutable {
            const std::scoped_lock closing(open_files().mutex);
            shared.reset();
          }};
}

Error classify(std::string_view message) {
  // The failure of one of its threads comes as the cause of a closed result.
  constexpr std::string_view kClosed = "query result\nError: ";
  if (message.starts_with("Invalid Input Error: Attempting to execute") && message.contains(kClosed))
    message.remove_prefix(message.find(kClosed) + kClosed.size());
  // What follows these is our generated SQL, or advice about settings that are ours to choose.
  for (const std::string_view tail : {"\n\nLINE ", "\n\nPossible solutions:", "\nDatabase is launched in"}) {
    message = message.substr(0, message.find(tail));
  }
  const auto error = [&](ErrorKind kind) { return Error(kind, std::string(trim(message))); };
  if (message.contains("Out of Memory Error") || message.contains("failed to pin block") ||
      message.contains("could not allocate block") || message.contains("failed to allocate data")) {
    return error(ErrorKind::failed)
        .hint("raise settings.memory: DuckDB keeps keys, indexes and 2,048 rows at a time in memory");
  }
  if (message.contains("Max expression depth limit of") || message.contains("memory exhausted at or near")) {
    return Error(ErrorKind::failed, "the SQL is nested more than 1000 deep")
        .hint("each operator of a + b + c is a level; split the work over several steps");
  }
  if (message.starts_with("Constraint Error") || message.starts_with("Conversion Error")) return error(ErrorKind::data);
  if (message.contains("Could not set lock on file")) {
    return error(ErrorKind::transient).hint("close the other program: a DuckDB file has one writer or many readers");
  }
  if (message.starts_with("TransactionContext Error") && lower(message).contains("conflict")) {
    return error(ErrorKind::transient);
  }
  return error(message.contains("Permission denied") ? ErrorKind::denied : ErrorKind::failed);
}

}  // namespace penstock::duckdb
