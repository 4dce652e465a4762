#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/batch.h"

namespace penstock::stream {

// All that a stream remembers, on disk. Changes gather in a window, which takes effect whole or not at all.
class State {
 public:
  struct Entry {
    std::string key, value;
  };

  // Throws if another process has the folder open. Takes back a window that was left open.
  State(const std::filesystem::path& folder, size_t memory);
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State();

  // Valid until the next call of any method.
  std::optional<std::string_view> get(std::string_view key);
  void put(std::string_view key, std::string_view value);
  void erase(std::string_view key);
  // In order, the entries under `prefix` from the key `from` on: `most` of them, or as many as fill a megabyte.
  std::vector<Entry> scan(std::string_view prefix, std::string_view from, size_t most);
  // Visits all under `prefix`. `visit` may change the state.
  template <typename Visit>
  void for_each(const std::string& prefix, Visit visit) {
    for (Page page{.next = prefix}; read_page(prefix, page);) {
      for (const Entry& entry : page.entries) visit(entry);
    }
  }

  void commit();
  void end_window();  // commits, and forgets the notes
  void roll_back();
  [[nodiscard]] uint64_t window() const;  // how many have ended

  // A note is on disk at once, outlasts a roll-back, and goes when the window ends.
  void note(std::span<const Entry> entries);
  std::optional<std::string> recall(std::string_view key);

  // Writes outside any window, from any thread. A `durable` write also makes those before it so.
  void write_through(std::span<const Entry> entries, bool durable);

  // Between windows: removes all under the prefix, and frees its space.
  void discard(const std::string& prefix);

 private:
  struct Page {
    std::vector<Entry> entries;
    std::string next;  // empty after the last page
  };
  bool read_page(const std::string& prefix, Page& page);

  struct Store;
  std::unique_ptr<Store> store_;
};

// The start of the keys that belong to one owner, such as a step.
std::string key_prefix(std::string_view owner);

// Appends a value so that keys sort as the values do, and no key is the start of another.
void append_ordered(Kind kind, const Column& column, size_t row, std::string& key);
void append_ordered(int64_t number, std::string& key);

// Of the value that the key starts with.
size_t ordered_size(Kind kind, std::string_view key);
int64_t ordered_number(std::string_view key);

}  // namespace penstock::stream
