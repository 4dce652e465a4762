#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/types.h"

namespace penstock {

enum class FileFormat : uint8_t { by_extension, csv, jsonl, parquet };
enum class DateOrder : uint8_t { unknown, day_first, month_first };

struct FileField {
  std::string name;
  std::optional<Type> type;  // none: guess it
};

// Which files an input reads, and how.
struct FileOptions {
  std::string path;               // absolute: a file or a glob
  std::vector<FileField> fields;  // without a header, these name the columns in order
  FileFormat format = FileFormat::by_extension;

  // CSV and JSON Lines
  std::string encoding;  // empty: UTF-8, or what a byte-order mark says
  bool guess_types = true;
  DateOrder date_order = DateOrder::unknown;

  // CSV
  std::string delimiter;     // empty: find it
  std::string quote = "\"";  // or "none"
  std::string escape;        // empty: a quote is doubled
  std::optional<bool> header;
  size_t skip_rows = 0;
  std::string null_text;
  bool decimal_comma = false;

  // Parquet
  bool cut_nanoseconds = false;
};

}  // namespace penstock
