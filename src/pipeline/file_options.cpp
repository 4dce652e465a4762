#include "pipeline/file_options.h"

#include "core/date_pattern.h"
#include "pipeline/values.h"

namespace penstock {
namespace {

using namespace values;

constexpr size_t kMaxSkippedRows = 1'000'000'000;

// A choice among the enumerators after the first, which stands for no choice.
template <typename Enum>
Value<Enum> optional_choice(const Names& names) {
  const Value<size_t> position = one_of(names);
  return {.shape = position.shape, .read = [read = position.read](const Node& node, Scope& scope) {
            return static_cast<Enum>(read(node, scope) + 1);
          }};
}

Value<std::string> mark(size_t max_bytes, std::string_view expected, std::string_view word = {}) {
  return checked(text(), [=](const std::string& value, const Node& node, const Scope& scope) {
    const bool fits = value.size() <= max_bytes || value == word;
    if (value.empty() || !fits || value.find_first_of("\r\n") != std::string::npos)
      throw wrong_value(node, scope, expected);
  });
}

Value<bool> quotes() {
  const Value<size_t> position = one_of({"\"", "none"});
  return {.shape = position.shape,
          .read = [position](const Node& node, Scope& scope) { return position.read(node, scope) == 0; }};
}

Value<std::string> date_format() {
  return checked(name("text"), [](const std::string& pattern, const Node& node, const Scope& scope) {
    Buffer trial;
    if (!append_by_pattern(pattern, {}, trial))
      throw wrong_value(node, scope, "a pattern of %Y %y %m %d %H %M %S %g and %f");
  });
}

std::vector<Option> declare() {
  using F = FileOptions;
  return {
      option("format", &F::format, optional_choice<FileFormat>({"csv", "jsonl", "parquet"}), "The format of a file.",
             {.example = "jsonl", .otherwise = "by the extension, or else `csv`"}),
      option("encoding", &F::encoding, name(), "The character set of a CSV or JSON file that has no byte-order mark.",
             {.example = "gbk", .otherwise = "UTF-8"}),
      option("guess_types", &F::guess_types, boolean(),
             "Whether to find types for the columns of a CSV or JSON file that `fields` gives none. If not, they are "
             "text.",
             {.example = "false"}),
      option("date_order", &F::date_order, optional_choice<DateOrder>({"day_first", "month_first"}),
             "How to read a date such as 01/02/2024 in a CSV or JSON file.",
             {.example = "day_first", .otherwise = "the only order that fits the column"}),
      option("delimiter", &F::delimiter, mark(4, "one to four bytes"), "What separates the values of a CSV file.",
             {.example = "\";\"", .otherwise = "a comma, semicolon, tab or bar, as found"}),
      option("quote", &F::quote, mark(1, "one ASCII character, or none", "none"),
             "What encloses a value in a CSV file, or `none`.", {.example = "none", .otherwise = "`\"`"}),
      option("escape", &F::escape, mark(1, "one ASCII character"),
             "What comes before a quote inside a quoted CSV value.", {.example = "'\\'", .otherwise = "another quote"}),
      option("header", &F::header, boolean(), "Whether the first row of a CSV file names the columns.",
             {.example = "false", .otherwise = "it does, and one that looks like data is an error"}),
      option("skip_rows", &F::skip_rows, integer(0, kMaxSkippedRows),
             "The lines above the table in a CSV file, empty ones included.", {.example = "2"}),
      option("skip_empty_rows", &F::skip_empty_rows, boolean(),
             "Whether to pass over the rows of a CSV file whose values are all empty.",
             {.example = "true", .otherwise = "only if its lines end as a spreadsheet's do, with CR or CRLF"}),
      option("null_text", &F::null_text, name("text"), "A value that means NULL in a CSV file, as an empty one does.",
             {.example = "N/A", .otherwise = "none"}),
      option("empty_is_null", &F::empty_is_null, boolean(),
             "Whether an empty value without quotes is NULL in a text column of a CSV file.", {.example = "false"}),
      option("decimal_comma", &F::decimal_comma, boolean(), "Whether a CSV file writes 12.5 as 12,5.",
             {.example = "true"}),
      option("cut_nanoseconds", &F::cut_nanoseconds, boolean(),
             "Whether zoned and INT96 times in a Parquet file may be cut to microseconds.", {.example = "true"}),
  };
}

std::vector<Option> declare_for_output() {
  using F = FileOutputOptions;
  return {
      option("path", &F::path, path(),
             "A CSV, JSON Lines or Parquet file to write instead of a table: see [files](connectors/files.md#writing).",
             {.example = "out/orders.parquet"}),
      option("format", &F::format, optional_choice<FileFormat>({"csv", "jsonl", "parquet"}), "The format of the file.",
             {.example = "jsonl", .otherwise = "by the extension, or else `csv`"}),
      option("compression", &F::compression, optional_choice<Compression>({"none", "gzip", "zstd"}),
             "How to compress the file, or the pages of a Parquet file.",
             {.example = "zstd", .otherwise = "by the extension; Snappy for Parquet"}),
      option("delimiter", &F::delimiter, mark(4, "one to four bytes"), "What separates the values of a CSV file.",
             {.example = "\";\"", .otherwise = "a comma, or a tab in a `.tsv` file"}),
      option("header", &F::header, boolean(), "Whether a CSV file starts with the names of its columns.",
             {.example = "false"}),
      option("quote", &F::quotes, quotes(),
             "With `none`, a CSV value that holds the delimiter or a line break is a bad row.",
             {.example = "none", .otherwise = "`\"`"}),
      option("null_text", &F::null_text, text(), "What stands for NULL in a CSV file.",
             {.example = "'\\N'", .otherwise = "nothing"}),
      option("date_format", &F::date_format, date_format(),
             "How a CSV file spells dates and date-times. What it does not show is left out.",
             {.example = "\"%d.%m.%Y %H:%M\"", .otherwise = "ISO"}),
      option("encoding", &F::encoding, name(),
             "The character set of a CSV file. A character that it lacks makes a bad row.",
             {.example = "gbk", .otherwise = "UTF-8"}),
      option("for_spreadsheet", &F::for_spreadsheet, boolean(),
             "Starts a CSV file with a byte-order mark, and puts `'` before text that would be taken for a formula.",
             {.example = "true"}),
  };
}

// The same options, filling the `file` member of a step.
template <typename StepOptions>
std::vector<Option> within_step(std::vector<Option> declared) {
  for (Option& each : declared) {
    each.notes.systems = "file";
    each.notes.advanced = each.name != "path" && each.name != "format";
    each.read = [read = std::move(each.read)](void* step, const Node& node, Scope& scope) {
      read(&static_cast<StepOptions*>(step)->file, node, scope);
    };
  }
  return declared;
}

}  // namespace

const std::vector<Option>& file_options() {
  static const std::vector<Option> options = within_step<InputStep>(declare());
  return options;
}

const std::vector<Option>& file_output_options() {
  static const std::vector<Option> options = within_step<OutputStep>(declare_for_output());
  return options;
}

}  // namespace penstock
