#include "connectors/files/csv_splitter.h"

#include <fmt/format.h>
#include <algorithm>
#include <bit>

#include "connectors/files/parser_errors.h"
#include "core/strings.h"

namespace penstock::files {
namespace {

constexpr size_t kBlock = size_t{256} << 10;
constexpr size_t kMaxColumns = 16'384;  // as in a spreadsheet
// After the last byte in the buffer: it stops every search, and lets one read a word at a time.
constexpr std::string_view kPadding = "\n\n\n\n\n\n\n\n";

// The top bit of the first byte of the word that equals `wanted` is set, and none before it.
uint64_t find_byte(uint64_t word, char wanted) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  const uint64_t difference = word ^ kOnes * static_cast<uint8_t>(wanted);
  return (difference - kOnes) & ~difference & kOnes * 0x80;
}

}  // namespace

size_t count_line_ends(std::string_view text) {
  size_t count = 0;
  for (char last = '\0'; const char c : text) {
    count += c == '\r' || (c == '\n' && last != '\r') ? 1 : 0;
    last = c;
  }
  return count;
}

CsvSplitter::CsvSplitter(FileSet& files, size_t index, std::string delimiter, size_t skipped_lines, Purpose purpose)
    : file_(files.open(index)),
      delimiter_(std::move(delimiter)),
      quote_(files.options().quote == "none" ? std::nullopt : std::optional(files.options().quote.front())),
      escape_(files.options().escape.empty() ? quote_.value_or('\0') : files.options().escape.front()),
      purpose_(Purpose::sample),
      longest_row_(files.max_line_bytes()) {
  if (const std::string separators = delimiter_ + "\r\n";
      quote_ && (separators.contains(*quote_) || separators.contains(escape_)))
    throw Error(ErrorKind::failed, "the quote and the escape must differ from the delimiter and from a line end");
  read_more();
  skip_lines(skipped_lines);
  purpose_ = purpose;
  line_end_ = {};
}

// A value in quotes is skipped whole, unless its quotes are not those of CSV: a title may have any.
void CsvSplitter::skip_lines(size_t count) {
  while (count > 0 && (!has_all_ || next_ < buffer_.size())) {
    if (!cut_next_row() || has_stray_quote_) {
      if (has_all_ && next_ == buffer_.size() && !has_stray_quote_) return;
      next_ = row_start_;
      const std::optional<char> quote = std::exchange(quote_, std::nullopt);
      if (!cut_next_row()) throw row_too_long(longest_row_);
      quote_ = quote;
    }
    count -= std::min(count, count_line_ends(row_text()));
  }
}

// Keeps the row that is being cut. False if that is too long.
bool CsvSplitter::read_more() {
  const size_t kept = buffer_.size() - next_;
  if (kept > longest_row_) return false;
  if (next_ != 0) std::memmove(buffer_.data(), buffer_.data() + next_, kept);
  buffer_start_ += std::exchange(next_, 0);
  row_start_ = 0;
  buffer_.resize(kept);
  const size_t wanted = std::max(kBlock, std::min(kept, longest_row_ - kept + 1));
  char* room = buffer_.room(wanted + kPadding.size());
  const size_t count = file_->read(buffer_start_ + kept, room, wanted);
  has_all_ = count == 0;
  buffer_.end_at(room + count);
  store_bytes(room + count, kPadding);
  return true;
}

[[gnu::always_inline]] inline bool CsvSplitter::is_delimiter(const char* in) const {
  return *in == delimiter_.front() && (delimiter_.size() == 1 || std::string_view(in, end()).starts_with(delimiter_));
}

// The next delimiter or line break, or else the end of the buffer.
[[gnu::always_inline]] inline const char* CsvSplitter::find_separator(const char* in) const {
  while (true) {
    const auto word = load<uint64_t>(in);
    const uint64_t found = find_byte(word, delimiter_.front()) | find_byte(word, '\n') | find_byte(word, '\r');
    in += std::countr_zero(found) / 8;
    if (found == 0) continue;
    if (is_delimiter(in) || *in == '\n' || *in == '\r') [[likely]]
      return in;
    ++in;
  }
}

// `in` follows the opening quote.
const char* CsvSplitter::cut_quoted(const char* in, Value& value) {
  const char quote = quote_.value_or('\0');
  const char* at = in;
  for (;; at += 2, value.has_escapes = true) {
    const size_t left = end() - at;
    at = escape_ == quote ? at + std::min(std::string_view(at, left).find(quote), left)
                          : std::find_if(at, end(), [&](char c) { return c == quote || c == escape_; });
    if (at == end() || (at + 1 == end() && *at != quote)) return nullptr;
    if (*at != escape_ || (escape_ == quote && at[1] != quote)) break;
    if (at[1] != quote && at[1] != escape_ && purpose_ == Purpose::reading)
      throw error("has an escape before something other than a quote", "double it, or check escape");
  }
  value.text = {in, at++};
  value.is_quoted = true;
  while (*at == ' ' && !is_delimiter(at)) ++at;
  const char* separator = find_separator(at);
  if (separator == at || (separator == end() && !has_all_)) return separator;
  has_stray_quote_ = true;
  if (purpose_ == Purpose::sample) return separator;
  throw error("has a quote that is not closed at the end of its value", kQuoteHint);
}

const char* CsvSplitter::cut_line_end(const char* in) {
  if (end() - in < 2 && !has_all_) return nullptr;
  if (in == end()) return in;
  const std::string_view found = *in == '\n' ? "\n" : end() - in > 1 && in[1] == '\n' ? "\r\n" : "\r";
  if (line_end_.empty()) line_end_ = found;
  // Files get pasted together. But where nothing is quoted, a CR may as well be the end of a value.
  const bool is_alike = found == line_end_ || (quote_ && found.ends_with('\n') && line_end_.ends_with('\n'));
  if (!is_alike && purpose_ == Purpose::reading)
    throw error("has another kind of line end", "save the file with one kind, and quote a value that holds another");
  return in + found.size();
}

const char* CsvSplitter::cut_row(const char* in) {
  values_.clear();
  has_stray_quote_ = false;
  const int quote = quote_ ? *quote_ : INT_MAX;
  while (values_.size() < kMaxColumns) {
    Value& value = values_.emplace_back();
    const char* start = in + (*in == ' ' && in[1] == quote && !is_delimiter(in) ? 1 : 0);
    if (*start == quote) {
      in = cut_quoted(start + 1, value);
      if (in == nullptr) return nullptr;
    } else {
      in = find_separator(start);
      value.text = {start, in};
    }
    if (*in == '\n' || *in == '\r') return cut_line_end(in);
    in += delimiter_.size();
  }
  if (purpose_ == Purpose::sample) return nullptr;
  throw error(fmt::format("has over {} values", kMaxColumns), "check delimiter");
}

void CsvSplitter::unescape(Value& value) {
  char* const start = buffer_.data() + (value.text.data() - buffer_.data());
  char* out = start;
  for (size_t at = 0; at < value.text.size(); ++at) *out++ = value.text[at += value.text[at] == escape_ ? 1 : 0];
  value.text = {start, out};
}

bool CsvSplitter::cut_next_row() {
  const char* row_end = nullptr;
  while (row_end == nullptr) {
    if (next_ == buffer_.size() && has_all_) return false;
    row_start_ = next_;
    row_end = cut_row(buffer_.data() + next_);
    if (row_end != nullptr || (!has_all_ && read_more())) continue;
    if (purpose_ == Purpose::sample) return false;
    if (has_all_) throw error("has a quote that is never closed", kQuoteHint);
    throw error(fmt::format("starts a row that is longer than {} MB", longest_row_ >> 20), kLongRowHint);
  }
  next_ = row_end - buffer_.data();
  return true;
}

std::span<const CsvSplitter::Value> CsvSplitter::next_row() {
  if (!cut_next_row()) return {};
  if (has_stray_quote_ && count_line_ends(row_text()) > 1) return {};  // it may have swallowed other rows
  if (!is_utf8(row_text())) throw error("is not UTF-8 text", kEncodingHint);
  for (Value& value : values_) {
    if (value.has_escapes) unescape(value);
  }
  return values_;
}

Error CsvSplitter::error(std::string_view problem, const std::string& hint) const {
  size_t line = 1;
  std::string block(kBlock, '\0');
  for (size_t at = 0, stop = row_offset(); at < stop; at += kBlock) {
    const size_t count = file_->read(at, block.data(), std::min(kBlock, stop - at));
    line += std::ranges::count(std::string_view(block).substr(0, count), line_end_ == "\r" ? '\r' : '\n');
  }
  return Error(ErrorKind::failed, fmt::format("line {} {}", line, problem)).hint(hint);
}

}  // namespace penstock::files
