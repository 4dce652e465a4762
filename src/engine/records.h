#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/connector.h"

// What a load writes in its journal. This is stored data: a change needs a new format version in journal.cpp.
//
//   LOAD.plan.TABLE     the splits of a source table
//   LOAD.part.TABLE.N   a Commit: that split is in the target
//   LOAD.done           a Commit: the whole load is
namespace penstock {

struct Commit {
  std::string run;   // which run made it
  std::string keys;  // see keys_digest
  int64_t rows_read = 0, rows_written = 0;
  bool created_table = false;
  // Some values of one row written, by column, to tell whether the rows are still there.
  std::map<std::string, std::string> witness;

  [[nodiscard]] std::string encode() const;
  static Commit decode(const std::string& text);
};

std::string encode_splits(const std::vector<Split>& splits);
std::vector<Split> decode_splits(const std::string& text);

}  // namespace penstock
