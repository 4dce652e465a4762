#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/types.h"

namespace penstock {

inline constexpr const char* kTextFileFamily = "file";  // the NativeType of a column of CSV or JSON

enum class FileFormat : uint8_t { by_extension, csv, jsonl, parquet };
enum class DateOrder : uint8_t { unknown, day_first, month_first };

// NativeType::family of a field whose type was guessed from text. A scan may ask for it as text, to get its spelling.
inline constexpr std::string_view kGuessedFamily = "guessed";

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
  bool typed_by_target = false;  // the rows go straight into an existing table, which can parse plain text itself

  // CSV
  std::string delimiter;     // empty: find it
  std::string quote = "\"";  // or "none"
  std::string escape;        // empty: a quote is doubled
  std::optional<bool> header;
  size_t skip_rows = 0;
  std::string null_text;
  bool empty_is_null = true;  // in a text column, and without quotes
  bool decimal_comma = false;
  std::optional<bool> skip_empty_rows;  // none: only in a file that a spreadsheet has saved

  // Parquet
  bool cut_nanoseconds = false;
};

enum class Compression : uint8_t { by_extension, none, gzip, zstd };

// Which file an output writes, and how.
struct FileOutputOptions {
  std::string path;  // absolute
  FileFormat format = FileFormat::by_extension;
  Compression compression = Compression::by_extension;

  // CSV
  std::string delimiter;  // empty: a comma, or a tab in a .tsv file
  bool header = true;
  bool for_spreadsheet = false;
  bool quotes = true;  // if not, a value that would need them is a bad row
  std::string null_text, date_format;
  std::string encoding;  // empty: UTF-8
};

}  // namespace penstock
