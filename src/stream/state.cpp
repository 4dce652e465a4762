// Keys, by their first byte:
//   c  the checkpoint, and receipts           s  a step's rows, after key_prefix()
//   w  the number of the open window          n  that number, then a note's key
//   u  a number, for a batch that takes back part of a window that outgrew memory
#include "stream/state.h"

#include <fmt/format.h>
#include <rocksdb/cache.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/perf_level.h>
#include <rocksdb/table.h>

#include <bit>
#include <cmath>
#include <map>
#include <memory_resource>

#include "core/durable_file.h"
#include "core/error.h"
#include "core/strings.h"

namespace penstock::stream {
namespace {

constexpr size_t kPageBytes = size_t{1} << 20, kPageEntries = 1024;
constexpr size_t kManyNotes = 200'000;
constexpr uint64_t kSignBit = uint64_t{1} << 63;

void append_big(uint64_t number, std::string& key) {
  char bytes[sizeof number];
  store(bytes, std::byteswap(number));
  key.append(bytes, sizeof bytes);
}

std::string numbered(char kind, uint64_t number) {
  std::string key(1, kind);
  append_big(number, key);
  return key;
}

// The lowest key above all that start with `prefix`.
std::string end_of(std::string_view prefix) {
  std::string end(prefix.substr(0, prefix.find_last_not_of('\xFF') + 1));
  ++end.back();
  return end;
}

rocksdb::Options options_for(size_t memory) {
  rocksdb::BlockBasedTableOptions tables;
  tables.block_cache = rocksdb::NewLRUCache(memory / 6, 0);
  tables.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  // Indexes and filters grow with the state, so they too live in the cache, in small parts.
  tables.cache_index_and_filter_blocks = tables.partition_filters = true;
  tables.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  tables.data_block_index_type = rocksdb::BlockBasedTableOptions::kDataBlockBinaryAndHash;
  rocksdb::Options options;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(tables));
  options.create_if_missing = true;
  options.write_buffer_size = memory / 12;
  options.memtable_whole_key_filtering = true;
  options.memtable_prefix_bloom_size_ratio = 0.03;
  // Changes land all over the keys, so levels would be rewritten again and again; and young files are short-lived.
  options.compaction_style = rocksdb::kCompactionStyleUniversal;
  options.level0_file_num_compaction_trigger = 6;
  options.compression = rocksdb::kNoCompression;
  options.bottommost_compression = rocksdb::kLZ4Compression;
  options.max_open_files = 400;
  options.allow_fallocate = false;
  options.info_log_level = rocksdb::WARN_LEVEL;
  options.keep_log_file_num = 1;
  options.stats_dump_period_sec = 0;
  return options;
}

}  // namespace

struct State::Store {
  using Value = std::optional<std::string_view>;  // nothing for a key that was erased

  void check(const rocksdb::Status& status) const {
    if (status.ok()) return;
    throw Error(ErrorKind::failed,
                fmt::format("cannot use the stream's state in {}: {}", folder.string(), status.ToString()))
        .hint(status.IsNoSpace() ? "make room there, and run the stream again: it goes on from where it was" : "");
  }

  Value read(std::string_view key) {
    const rocksdb::Status status = database->Get({}, key, &found);
    if (status.IsNotFound()) return std::nullopt;
    check(status);
    return found;
  }

  void write(rocksdb::WriteBatch& batch, bool durable) const {
    rocksdb::WriteOptions options;
    options.sync = durable;
    check(database->Write(options, &batch));
  }

  // The iterator is kept, as making one costs more than a short scan. It does not see later writes.
  rocksdb::Iterator& seek(std::string_view prefix, std::string_view from) {
    bound = end_of(prefix);
    bound_view = bound;
    if (!iterator) {
      rocksdb::ReadOptions options;
      options.iterate_upper_bound = &bound_view;
      iterator.reset(database->NewIterator(options));
    }
    iterator->Seek(from);
    return *iterator;
  }

  std::string_view keep(std::string_view bytes) {
    held += bytes.size();
    char* copy = static_cast<char*>(arena.allocate(bytes.size() + 1, 1));
    store_bytes(copy, bytes);
    return {copy, bytes.size()};
  }

  void set(std::string_view key, Value value) {
    constexpr size_t kNodeBytes = 80;
    if (value) value = keep(*value);
    const auto place = changed.lower_bound(key);
    if (place != changed.end() && place->first == key) {
      place->second = value;
    } else {
      changed.emplace_hint(place, keep(key), value);
      held += kNodeBytes;
    }
    if (held > most_held) spill();
  }

  static void add(rocksdb::WriteBatch& batch, std::string_view key, Value value) {
    value ? batch.Put(key, *value) : batch.Delete(key);
  }

  void drop_changes() {
    changed.clear();
    arena.release();
    held = 0;
    iterator.reset();
  }

  rocksdb::WriteBatch take_changes() {
    rocksdb::WriteBatch batch;
    for (const auto& [key, value] : changed) add(batch, key, value);
    drop_changes();
    return batch;
  }

  // With them goes what would have taken them back.
  rocksdb::WriteBatch take_changes_for_good() {
    rocksdb::WriteBatch batch = take_changes();
    for (uint64_t spill = 0; spill < spills; ++spill) batch.Delete(numbered('u', spill));
    return batch;
  }

  void spill() {
    rocksdb::WriteBatch undo;
    for (const auto& [key, value] : changed) add(undo, key, read(key));
    rocksdb::WriteBatch batch = take_changes();
    batch.Put(numbered('u', spills++), undo.Data());
    write(batch, false);
  }

  std::filesystem::path folder;
  std::unique_ptr<rocksdb::DB> database;
  std::string found, bound;
  rocksdb::Slice bound_view;
  std::unique_ptr<rocksdb::Iterator> iterator;
  std::pmr::monotonic_buffer_resource arena;
  std::pmr::map<std::string_view, Value> changed{&arena};
  size_t held = 0, most_held = 0;
  uint64_t window = 0, spills = 0;
};

State::State(const std::filesystem::path& folder, size_t memory) : store_(std::make_unique<Store>()) {
  Store& store = *store_;
  store.folder = folder;
  store.most_held = memory / 10;
  make_private_folder(folder);
  rocksdb::SetPerfLevel(rocksdb::PerfLevel::kDisable);
  const rocksdb::Status status = rocksdb::DB::Open(options_for(memory), folder, &store.database);
  if (status.IsIOError() && status.ToString().contains("While lock file")) {
    throw Error(ErrorKind::failed, "this stream is already running")
        .hint("stop it first; if this is meant to be another stream, give it another name");
  }
  store.check(status);
  if (const auto window = store.read("w")) store.window = load<uint64_t>(window->data());
  for (auto& undo = store.seek("u", "u"); undo.Valid(); undo.Next()) ++store.spills;
  roll_back();
}

State::~State() = default;

std::optional<std::string_view> State::get(std::string_view key) {
  const auto changed = store_->changed.find(key);
  return changed != store_->changed.end() ? changed->second : store_->read(key);
}

void State::put(std::string_view key, std::string_view value) { store_->set(key, value); }

void State::erase(std::string_view key) { store_->set(key, std::nullopt); }

std::vector<State::Entry> State::scan(std::string_view prefix, std::string_view from, size_t most) {
  std::vector<Entry> entries;
  rocksdb::Iterator& stored = store_->seek(prefix, from);
  auto changed = store_->changed.lower_bound(from);
  for (size_t bytes = 0; entries.size() < most && bytes < kPageBytes;) {
    const bool has_changed = changed != store_->changed.end() && changed->first.starts_with(prefix);
    if (has_changed && (!stored.Valid() || changed->first <= stored.key().ToStringView())) {
      if (stored.Valid() && changed->first == stored.key().ToStringView()) stored.Next();
      const auto& [key, value] = *changed++;
      if (!value) continue;
      entries.emplace_back(std::string(key), std::string(*value));
    } else if (stored.Valid()) {
      entries.emplace_back(stored.key().ToString(), stored.value().ToString());
      stored.Next();
    } else {
      break;
    }
    bytes += entries.back().value.size();
  }
  store_->check(stored.status());
  return entries;
}

bool State::read_page(const std::string& prefix, Page& page) {
  if (page.next.empty()) return false;
  page.entries = scan(prefix, page.next, kPageEntries);
  size_t bytes = 0;
  for (const Entry& entry : page.entries) bytes += entry.value.size();
  page.next = page.entries.size() == kPageEntries || bytes >= kPageBytes ? page.entries.back().key + '\0' : "";
  return true;
}

void State::commit() {
  rocksdb::WriteBatch batch = store_->take_changes_for_good();
  store_->write(batch, true);
  store_->spills = 0;
}

uint64_t State::window() const { return store_->window; }

void State::end_window() {
  Store& store = *store_;
  rocksdb::WriteBatch batch = store.take_changes_for_good();
  const std::string notes = numbered('n', store.window);
  size_t count = 0;
  for (auto& note = store.seek(notes, notes); note.Valid() && count++ < kManyNotes; note.Next())
    batch.Delete(note.key());
  if (count > kManyNotes) batch.DeleteRange(notes, end_of(notes));  // slows later reads, so only now
  store.iterator.reset();
  const uint64_t next = store.window + 1;
  batch.Put("w", {reinterpret_cast<const char*>(&next), sizeof next});
  store.write(batch, true);
  store.window = next;
  store.spills = 0;
}

void State::roll_back() {
  Store& store = *store_;
  store.drop_changes();
  for (; store.spills > 0; --store.spills) {
    const std::string key = numbered('u', store.spills - 1);
    rocksdb::WriteBatch undo{std::string(store.read(key).value())};
    undo.Delete(key);
    store.write(undo, false);
  }
}

void State::note(std::span<const Entry> entries) {
  rocksdb::WriteBatch batch;
  const std::string notes = numbered('n', store_->window);
  for (const auto& [key, value] : entries) batch.Put(notes + key, value);
  store_->write(batch, true);
}

std::optional<std::string> State::recall(std::string_view key) {
  return std::optional<std::string>(store_->read(numbered('n', store_->window).append(key)));
}

void State::write_through(std::span<const Entry> entries, bool durable) {
  rocksdb::WriteBatch batch;
  for (const auto& [key, value] : entries) batch.Put(key, value);
  store_->write(batch, durable);
}

void State::discard(const std::string& prefix) {
  if (scan(prefix, prefix, 1).empty()) return;
  store_->iterator.reset();
  const std::string end = end_of(prefix);
  const rocksdb::Slice first(prefix), last(end);
  rocksdb::WriteBatch batch;
  batch.DeleteRange(first, last);
  store_->write(batch, false);
  store_->check(store_->database->CompactRange({}, &first, &last));
}

std::string key_prefix(std::string_view owner) { return numbered('s', hash_bytes(owner)).substr(0, 7); }

void append_ordered(Kind kind, const Column& column, size_t row, std::string& key) {
  key.push_back(column.is_null(row) ? '\0' : '\1');
  if (column.is_null(row)) return;
  if (kind == Kind::float32 || kind == Kind::float64) {
    const auto value = column.get<double>(row);
    const auto bits =
        std::bit_cast<uint64_t>(std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value + 0.0);
    append_big((bits & kSignBit) != 0 ? ~bits : bits | kSignBit, key);
  } else if (column.layout() == Layout::word) {
    append_ordered(column.get<int64_t>(row), key);
  } else if (kind == Kind::decimal) {
    append_big(static_cast<uint64_t>(column.get<UInt128>(row) >> 64) ^ kSignBit, key);
    append_big(static_cast<uint64_t>(column.get<UInt128>(row)), key);
  } else if (column.layout() == Layout::wide) {
    key.append(static_cast<const char*>(column.raw_values()) + row * sizeof(Uuid), sizeof(Uuid));
  } else {
    for (const char byte : column.bytes(row)) {
      key.push_back(byte);
      if (byte == '\0') key.push_back('\xFF');
    }
    key.append(2, '\0');
  }
}

void append_ordered(int64_t number, std::string& key) { append_big(static_cast<uint64_t>(number) ^ kSignBit, key); }

int64_t ordered_number(std::string_view key) {
  return static_cast<int64_t>(std::byteswap(load<uint64_t>(key.data())) ^ kSignBit);
}

size_t ordered_size(Kind kind, std::string_view key) {
  if (key.front() == '\0') return 1;
  if (layout_of(kind) != Layout::bytes) return layout_of(kind) == Layout::word ? 9 : 17;
  return key.find(std::string_view("\0\0", 2)) + 2;
}

}  // namespace penstock::stream
