#include "engine/repeated_before.h"

#include <fmt/format.h>
#include <fstream>

#include "core/durable_file.h"
#include "core/strings.h"

namespace penstock {
namespace {

std::filesystem::path note_of(const Load& load, const std::filesystem::path& folder) {
  return folder / (digest(load.name().display()) + ".size");
}

}  // namespace

bool note_size(Sink& sink, const Load& load, const std::filesystem::path& folder) {
  if (!load.target() || !load.rows_of_earlier_run()) return false;
  if (exists(note_of(load, folder))) return true;
  const std::optional<int64_t> size = sink.count_rows(load.name());
  if (size) replace_durably(note_of(load, folder), std::to_string(*size));
  return size.has_value();
}

void forget_if_cleared(Sink& sink, Load& load, const std::filesystem::path& folder) {
  int64_t size = 0;
  if (!(std::ifstream(note_of(load, folder)) >> size)) return;
  if (const std::optional<int64_t> loaded = load.rows_of_earlier_run()) {
    const int64_t left = sink.describe({&load.name(), 1}).empty() ? 0 : sink.count_rows(load.name()).value_or(size);
    const int64_t removed = size - left;
    if (left == 0 || (removed >= *loaded && load.has_lost_rows(sink))) {
      load.forget(sink);
    } else if (removed > 0) {
      throw Error(ErrorKind::failed, fmt::format("an unfinished run left {} rows here and `before` has removed {}, so "
                                                 "neither loading them again nor going on is sure to be right",
                                                 *loaded, removed))
          .hint("remove what is left of its rows, then run again with --restart");
    }
  }
  remove(note_of(load, folder));
}

}  // namespace penstock
