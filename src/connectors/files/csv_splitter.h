#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "connectors/files/file_set.h"

namespace penstock::files {

size_t count_line_ends(std::string_view text);  // LF, CRLF or CR

// Cuts a CSV file into rows and values, from its first byte to its last. DuckDB's reader starts in the middle too, by
// guessing, and takes the lines of a quoted value for rows if they have the right number of delimiters.
class CsvSplitter {
 public:
  struct Value {
    std::string_view text;
    bool is_quoted = false;
    bool has_escapes = false;  // only while the row is being cut

    [[nodiscard]] bool is_absent() const { return text.empty() && !is_quoted; }
  };
  // A sample passes over mixed line ends and text after a closing quote, and ends at a row that it cannot cut.
  enum class Purpose : uint8_t { reading, sample };

  CsvSplitter(FileSet& files, size_t index, std::string delimiter, size_t skipped_lines, Purpose purpose);

  // Valid until the next call, and empty at the end of the file. A blank line has one value.
  std::span<const Value> next_row();
  [[nodiscard]] bool ends_lines_with_cr() const { return line_end_.starts_with('\r'); }
  [[nodiscard]] size_t row_offset() const { return buffer_start_ + row_start_; }  // of the last row, in the file
  // An error in the last row. `problem` follows "line N".
  [[nodiscard]] Error error(std::string_view problem, const std::string& hint) const;

 private:
  [[nodiscard]] const char* end() const { return buffer_.data() + buffer_.size(); }
  [[nodiscard]] std::string_view row_text() const { return buffer_.view().substr(row_start_, next_ - row_start_); }
  void skip_lines(size_t count);
  bool read_more();
  bool cut_next_row();
  // These return where what they have taken ends, or null if that lies past the buffer.
  const char* cut_row(const char* in);
  const char* cut_quoted(const char* in, Value& value);
  const char* cut_line_end(const char* in);
  [[nodiscard]] const char* find_separator(const char* in) const;
  [[nodiscard]] bool is_delimiter(const char* in) const;
  void unescape(Value& value);

  std::shared_ptr<const PlainFile> file_;
  std::string delimiter_;
  std::optional<char> quote_;
  char escape_;
  Purpose purpose_;
  size_t longest_row_;
  std::string_view line_end_;
  Buffer buffer_;
  size_t buffer_start_ = 0;          // in the file
  size_t row_start_ = 0, next_ = 0;  // in the buffer
  bool has_all_ = false;
  bool has_stray_quote_ = false;  // in the last row
  std::vector<Value> values_;
};

}  // namespace penstock::files
