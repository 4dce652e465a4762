#include "connectors/streamload/session.h"

#include <fmt/format.h>
#include <algorithm>

#include "connectors/streamload/addresses.h"
#include "core/strings.h"

namespace penstock::streamload {
namespace {

using mysql::Connection;

// The columns of the list differ by release, but the id is one of the first two.
bool is_running_statement(const Endpoint& frontend, std::chrono::milliseconds timeout, const std::string& id) {
  try {
    Watchdog watchdog(std::min<std::chrono::milliseconds>(timeout, kConnectTimeout));
    Connection probe(frontend, {.watchdog = watchdog, .spill_folder = {}}, Connection::Role::probe);
    return std::ranges::any_of(probe.query("SHOW PROCESSLIST"), [&](const TextRow& row) {
      return row.size() > 2 && (row[0] == id || row[1] == id) && std::ranges::contains(row, "Query");
    });
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

Session::Session(const Endpoint& endpoint, const SessionContext& context) : product_(product_of(endpoint)) {
  const std::vector<Endpoint> frontends = sql_frontends(endpoint);
  for (size_t i = 0; !connection_; ++i) {
    try {
      connect(frontends[i], context);
    } catch (const Error& error) {
      const bool is_down = error.kind() == ErrorKind::unreachable || error.kind() == ErrorKind::transient;
      if (!is_down || i + 1 == frontends.size()) throw;
    }
  }
  if (const std::string cluster = endpoint.option("cluster"); !cluster.empty()) query("USE @" + syntax().name(cluster));
  for (const char* limit : {"query_timeout", "net_write_timeout", "wait_timeout"})
    set(fmt::format("{} = {}", limit, kLongestTimeoutSeconds));
  set(fmt::format("sql_select_limit = {}", INT64_MAX));
}

void Session::connect(const Endpoint& frontend, const SessionContext& context) {
  connection_ = std::make_unique<Connection>(frontend, context, Connection::Role::probe);
  connection_->watch_with(context.watchdog, [frontend, steady = steady_, timeout = context.watchdog.timeout(),
                                             id = std::to_string(connection_->id())] {
    return !*steady && is_running_statement(frontend, timeout, id);
  });
}

TextRows Session::query(const std::string& sql) {
  try {
    return connection_->query(sql);
  } catch (Error& error) {
    // Nearly every refusal comes under one error number.
    if (error.kind() == ErrorKind::failed && lower(error.parts().message).contains(" denied"))
      error.reclassify(ErrorKind::denied).hint("grant the account that privilege");
    throw;
  }
}

std::optional<TextRows> Session::try_query(const std::string& sql) {
  try {
    return query(sql);
  } catch (const Error& error) {
    if (!is_refusal(error)) throw;
    return std::nullopt;
  }
}

bool Session::names_ignore_case() {
  if (!names_ignore_case_) names_ignore_case_ = value("SELECT @@lower_case_table_names") != "0";
  return *names_ignore_case_;
}

void Session::set(std::string_view assignment) { try_query(fmt::format("SET {}", assignment)); }

}  // namespace penstock::streamload
