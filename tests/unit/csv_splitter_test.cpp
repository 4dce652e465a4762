#include "connectors/files/csv_splitter.h"

#include <fstream>
#include <random>

#include "core/strings.h"
#include "duckdb_fixture.h"

namespace penstock::files {
namespace {

class CsvSplitting : public duckdb::DuckTest {
 protected:
  std::vector<Names> split(const std::string& content, const std::string& delimiter, const std::string& escape,
                           size_t skipped_lines) {
    std::ofstream(folder / "rows.csv", std::ios::binary) << content;
    FileOptions options;
    options.path = folder / "rows.csv";
    options.escape = escape;
    FileSet files(options, context);
    CsvSplitter splitter(files, 0, delimiter, skipped_lines, CsvSplitter::Purpose::reading);
    std::vector<Names> rows;
    for (auto values = splitter.next_row(); !values.empty(); values = splitter.next_row()) {
      rows.emplace_back();
      for (const CsvSplitter::Value& value : values) rows.back().emplace_back(value.text);
    }
    return rows;
  }
};

// The files are longer than a block, so each kind of byte comes to lie at the end of one.
TEST_F(CsvSplitting, AnyValuesInAnyDialectComeBackTheSame) {
  for (uint64_t seed = 1; seed <= 24; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    const auto one_of = [&](const Names& choices) { return choices[random() % choices.size()]; };
    const std::string delimiter = one_of({",", "\t", "|#", "，", ", "}), escape = one_of({"\"", "\\"});
    const std::string line_end = one_of({"\n", "\r\n", "\r"});
    const Names pieces = {"a", "数", " ", "\"", "\\", "\n", "\r", "|", delimiter, "0123456789"};
    std::vector<Names> rows;
    std::string content = "a \"title" + line_end;
    while (content.size() < 600'000) {
      Names written;
      Names& row = rows.emplace_back(2 + random() % 3);
      for (std::string& value : row) {
        std::string escaped;
        for (size_t left = random() % 5; left > 0; --left) {
          const std::string piece = one_of(pieces);
          value += piece;
          escaped += piece == "\"" || piece == escape ? escape + piece : piece;
        }
        const bool is_plain = value.find_first_of("\"\r\n") == std::string::npos && !value.contains(delimiter);
        written.push_back(is_plain && random() % 4 != 0 ? value : '"' + escaped + '"');
      }
      content += join(written, delimiter) + line_end;
    }
    if (seed % 2 == 0) content.resize(content.size() - line_end.size());
    ASSERT_TRUE(split(content, delimiter, escape, 1) == rows);
  }
}

TEST_F(CsvSplitting, AnErrorCountsTheLinesInsideValues) {
  EXPECT_STREQ(error_of([this] { split("a\n\"b\nc\"\n\"d\n", ",", "", 0); }).what(),
               "line 4 has a quote that is never closed");
}

}  // namespace
}  // namespace penstock::files
