#include "connectors/postgres/errors.h"

#include <fmt/format.h>
#include <algorithm>

#include "connectors/postgres/connection.h"
#include "core/strings.h"

namespace penstock::postgres {
namespace {

ErrorKind kind_of(std::string_view state) {
  constexpr std::string_view kTransient[] = {"40001", "53300", "57P01", "57P02", "57P03", "57P05", "25P03"};
  if (state.empty() || (state.starts_with("08") && state != "08P01") || std::ranges::contains(kTransient, state))
    return ErrorKind::transient;
  if (state == "40P01" || state == "55P03") return ErrorKind::contention;
  if (state == "42501") return ErrorKind::denied;
  // The last is for a value, such as JSON, that is nested too deeply.
  if (state.starts_with("22") || state.starts_with("23") || state == "54001") return ErrorKind::data;
  return ErrorKind::failed;
}

std::string one_line(std::string_view text) {
  Names lines;
  for (const std::string_view line : split(text, '\n')) {
    if (!trim(line).empty() && !line.starts_with("LOCATION:")) lines.emplace_back(trim(line));
  }
  return join(lines, " ");
}

// "COPY orders, line 7, column note: ..."
void add_copy_position(Error& error, std::string_view context) {
  const size_t line = context.find(", line ", context.rfind("COPY "));
  if (line == std::string_view::npos) return;
  context.remove_prefix(line + 7);
  if (const int64_t number = to_integer(context); number > 0) error.row(number - 1);
  context.remove_prefix(count_digits(context));
  if (context.starts_with(", column ")) error.column(std::string(context.substr(9, context.find(':') - 9)));
}

}  // namespace

Error server_error(const std::function<std::string(char)>& field) {
  const std::string state = field(PG_DIAG_SQLSTATE);
  const std::string detail = field(PG_DIAG_MESSAGE_DETAIL);
  const std::string message = field(PG_DIAG_MESSAGE_PRIMARY);
  Error error(kind_of(state), detail.empty() ? message : message + ". " + one_line(detail));
  error.code(state).column(field(PG_DIAG_COLUMN_NAME)).hint(field(PG_DIAG_MESSAGE_HINT));
  if (error.kind() == ErrorKind::data) add_copy_position(error, field(PG_DIAG_CONTEXT));
  if (error.kind() == ErrorKind::denied) error.hint("grant the account that privilege");
  if (state == "23505") error.hint(kDuplicateKeyHint);
  if (state == "3F000") error.hint("correct its name, or run CREATE SCHEMA first: `create` makes only tables");
  return error;
}

Error result_error(const PGresult* result, const PGconn* connection) {
  const bool is_servers = PQresultErrorField(result, PG_DIAG_SQLSTATE) != nullptr;
  return server_error([&](char letter) -> std::string {
    if (!is_servers && letter == PG_DIAG_MESSAGE_PRIMARY) return one_line(PQerrorMessage(connection));
    const char* value = PQresultErrorField(result, letter);
    return value == nullptr ? "" : value;
  });
}

Error connect_error(const Endpoint& endpoint, const std::string& message) {
  // libpq gives the server's SQLSTATE only inside the text: "FATAL:  28P01: password authentication failed".
  std::string state;
  for (size_t at = message.find(":  "); at != std::string::npos && state.empty(); at = message.find(":  ", at + 1)) {
    if (at + 8 < message.size() && message[at + 8] == ':') state = message.substr(at + 3, 5);
  }
  const bool about_tls = message.contains("SSL") || message.contains("certificate") || message.contains("encryption");
  const bool cut = message.contains("SYSCALL") || message.contains("unexpected");
  ErrorKind kind = kind_of(state);
  if (state.empty() && !cut)
    kind = about_tls || message.contains("password") ? ErrorKind::failed : ErrorKind::unreachable;
  Error error(kind, fmt::format("cannot connect to {}: {}", endpoint.display(), one_line(message)));
  if (about_tls) error.hint(kTlsHint);
  if (message.contains("password")) error.hint("check the user and password");
  return error.code(state).hint(kConnectHint);
}

}  // namespace penstock::postgres
