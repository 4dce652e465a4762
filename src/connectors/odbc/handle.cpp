#include "connectors/odbc/handle.h"

#include <simdutf.h>

#include <algorithm>

#include "core/strings.h"
#include "sql/session.h"

namespace penstock::odbc {
namespace {

// An array of bad rows gives a record for each.
constexpr SQLSMALLINT kMostDiagnostics = 1000;
constexpr size_t kLongestMessage = 4000;

// Without the names of the layers that it has come through: "[unixODBC][Oracle][ODBC]".
std::string plain_message(std::string_view message) {
  while (message.starts_with('[') && message.contains(']')) message = trim(message.substr(message.find(']') + 1));
  return std::string(trim(message));
}

ErrorKind kind_of(const ErrorCodes& codes, const Diagnostic& diagnostic) {
  const std::string code = std::to_string(diagnostic.code);
  const std::string& state = diagnostic.state;
  const std::string family = state.substr(0, 2);
  if (is_listed(code, codes.contention) || is_listed(state, "40001 40P01 55P03 57033 HYT00"))
    return ErrorKind::contention;
  if (is_listed(code, codes.lost) || family == "08" || is_listed(state, "40003 57P01 57P02 HYT01"))
    return ErrorKind::transient;
  if (is_listed(code, codes.denied) || state == "42501") return ErrorKind::denied;
  const bool is_data = is_listed(code, codes.data) || is_listed(family, "01 22 23 44") || state == "21000";
  return is_data ? ErrorKind::data : ErrorKind::failed;
}

}  // namespace

Wide to_wide(std::string_view utf8) {
  Wide wide(utf8.size(), u'\0');
  const simdutf::result converted = simdutf::convert_utf8_to_utf16_with_errors(utf8.data(), utf8.size(), wide.data());
  if (converted.error != simdutf::SUCCESS) throw Error(ErrorKind::invalid, "a name or a statement is not UTF-8");
  wide.resize(converted.count);
  return wide;
}

std::string from_wide(std::u16string_view text) {
  Wide whole(text);
  simdutf::to_well_formed_utf16(whole.data(), whole.size(), whole.data());
  std::string utf8(3 * whole.size(), '\0');
  utf8.resize(simdutf::convert_valid_utf16_to_utf8(whole.data(), whole.size(), utf8.data()));
  return utf8;
}

bool Diagnostic::is_failure() const {
  // Text cut short, a fraction dropped, and a character replaced.
  return (!state.starts_with("00") && !state.starts_with("01") && !state.starts_with("02")) ||
         is_listed(state, "01004 01S07 01517");
}

std::vector<Diagnostic> diagnostics_of(SQLSMALLINT type, SQLHANDLE handle) {
  std::vector<Diagnostic> found;
  Wide state(SQL_SQLSTATE_SIZE + 1, u'\0'), message(kLongestMessage, u'\0');
  for (SQLSMALLINT record = 1; record <= kMostDiagnostics; ++record) {
    SQLINTEGER code = 0;
    SQLSMALLINT length = 0;
    if (!SQL_SUCCEEDED(SQLGetDiagRecW(type, handle, record, pointer_to(state), &code, pointer_to(message),
                                      kLongestMessage, &length)))
      break;
    found.push_back({from_wide(state.data()), code, plain_message(from_wide(message.data()))});
  }
  return found;
}

Error error_from(const Product& product, const std::vector<Diagnostic>& diagnostics) {
  if (diagnostics.empty()) return {ErrorKind::failed, "the ODBC driver failed, and did not say why"};
  auto cause = std::ranges::find_if(diagnostics, &Diagnostic::is_failure);
  if (cause == diagnostics.end()) cause = diagnostics.begin();
  Error error(kind_of(product.errors, *cause), cause->message);
  if (cause->state == "23505" ||
      (cause->state == "23000" && is_listed(std::to_string(cause->code), product.errors.duplicate)))
    error.hint(kDuplicateKeyHint);
  if (cause->state == "55019") error.hint("a table needs a journal to take part in a transaction: see STRJRNPF");
  return error.code(cause->state);
}

}  // namespace penstock::odbc
