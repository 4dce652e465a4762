#include "connectors/files/parser_errors.h"

#include <fmt/format.h>

#include "core/strings.h"

namespace penstock::files {
namespace {

// The digits that follow the last `label`.
std::string_view number_after(std::string_view text, std::string_view label) {
  const size_t at = text.rfind(label);
  if (at == std::string_view::npos) return {};
  text.remove_prefix(at + label.size());
  return take_digits(text);
}

Error failure(std::string message, const std::string& hint) {
  return Error(ErrorKind::failed, std::move(message)).hint(hint);
}

Error csv_error(const Error& error, std::string_view message) {
  const std::string_view line = number_after(message.substr(0, message.find('\n')), "Line: ");
  if (message.contains("\nInvalid unicode"))
    return failure(fmt::format("line {} is not UTF-8 text", line), kEncodingHint);
  if (message.contains("\nValue with unterminated quote")) {
    return failure(
        fmt::format("line {} has a quote that is not closed at the end of its value", line),
        "double each quote inside a quoted value; or set escape: '\\' or quote: none, as the file was written");
  }
  if (const auto expected = number_after(message, "\nExpected Number of Columns: "); !expected.empty()) {
    const std::string_view found = number_after(message, " Found: ");
    const bool more = to_integer(found) > to_integer(expected);
    return failure(fmt::format("line {} has {} values, but the table has {} columns", line,
                               more ? fmt::format("more than {}", expected) : std::string(found), expected),
                   more ? "put a value that holds the delimiter in quotes, or check delimiter and skip_rows"
                        : "complete or remove the line, or check delimiter and skip_rows");
  }
  return error;
}

// "... at byte 8 in line 4: unexpected end of data." DuckDB counts records rather than lines, and from two.
Error json_error(const Error& error, std::string_view message) {
  const size_t colon = message.find(": ", message.find(", at byte "));
  if (colon == std::string_view::npos) return error;
  const int64_t record = to_integer(number_after(message.substr(0, colon), " ")) - 1;
  const std::string_view cause = message.substr(colon + 2, message.find('.', colon) - colon - 2);
  return failure(fmt::format("record {} is not valid JSON: {}", record, cause),
                 lower(cause).contains("utf-8") ? kEncodingHint : kOneObjectHint);
}

}  // namespace

Error row_too_long(size_t max_row_bytes) {
  return failure(fmt::format("a row is longer than {} MB", max_row_bytes >> 20),
                 "look for a quote that is never closed, or raise settings.memory");
}

Error in_our_terms(const Error& error, size_t max_row_bytes) {
  const std::string_view message = error.parts().message;
  if (!message.starts_with("Invalid Input Error: ")) return error;
  if (message.contains("Maximum line size of") || message.contains("\"maximum_object_size\"")) {
    return row_too_long(max_row_bytes);
  }
  if (message.contains("CSV Error on Line")) return csv_error(error, message);
  if (message.contains("CSV Parser state machine")) {
    return failure("the file mixes kinds of line end, or has text after a closing quote",
                   "save it with one kind of line end, and double each quote inside a quoted value");
  }
  return message.contains("Malformed JSON") ? json_error(error, message) : error;
}

}  // namespace penstock::files
