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
  return failure(fmt::format("a row is longer than {} MB", max_row_bytes >> 20), kLongRowHint);
}

Error in_our_terms(const Error& error, size_t max_row_bytes) {
  const std::string_view message = error.parts().message;
  if (!message.starts_with("Invalid Input Error: ")) return error;
  if (message.contains("\"maximum_object_size\"")) return row_too_long(max_row_bytes);
  return message.contains("Malformed JSON") ? json_error(error, message) : error;
}

}  // namespace penstock::files
