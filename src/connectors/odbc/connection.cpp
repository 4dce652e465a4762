#include "connectors/odbc/connection.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>

#include "connectors/odbc/script.h"
#include "core/strings.h"
#include "sql/table_rules.h"

namespace penstock::odbc {
namespace {

// Few accounts may ask what another session is doing. For the others, a server that still takes logins is trusted to be
// working for this long, while the kernel checks that the link itself is alive.
constexpr std::chrono::hours kLongestSilence{6};

void keep_alive(int socket, std::chrono::milliseconds timeout) {
  const auto seconds = static_cast<int>(std::clamp<int64_t>(timeout.count() / 3000, 1, 3600));
  for (const auto& [level, name, value] : {std::tuple{SOL_SOCKET, SO_KEEPALIVE, 1},
                                           {IPPROTO_TCP, TCP_KEEPIDLE, seconds},
                                           {IPPROTO_TCP, TCP_KEEPINTVL, seconds},
                                           {IPPROTO_TCP, TCP_KEEPCNT, 3}})
    setsockopt(socket, level, name, &value, sizeof value);
}

bool is_working(const Endpoint& endpoint, std::chrono::milliseconds timeout, int64_t session) {
  try {
    Watchdog watchdog(std::min<std::chrono::milliseconds>(timeout, kConnectTimeout));
    Connection probe(endpoint, {.watchdog = watchdog, .spill_folder = {}}, Connection::Role::probe);
    return session == 0 ||
           !probe.query(fill(probe.product().sessions.is_working, {{"", std::to_string(session)}})).empty();
  } catch (const Error& error) {
    return is_refusal(error);
  }
}

}  // namespace

Connection::Connection(const Endpoint& endpoint, const SessionContext& context, Role role)
    : product_(product_of(endpoint.system)),
      dialect_(*find_dialect(endpoint.system)),
      syntax_(syntax_of(dialect_)),
      watchdog_(context.watchdog),
      most_excuses_(role == Role::probe ? 0 : kLongestSilence / watchdog_.timeout()) {
  watchdog_.throw_if_interrupted();
  link_ = log_in(product_, endpoint, watchdog_.timeout(), [&](int socket) { watch(socket, endpoint); });
  if (role == Role::probe) return;
  if (!product_.sessions.id.empty()) patience_->session = to_integer(value(std::string(product_.sessions.id)));
  Wide escape(4, u'\0');
  SQLGetInfoW(link_.get(), SQL_SEARCH_PATTERN_ESCAPE, escape.data(), 3 * sizeof(char16_t), nullptr);
  pattern_escape_ = from_wide(escape.data());
  run_script(timed(product_.sessions.set_up));
  if (std::string space = endpoint.option("schema"); !space.empty() && !product_.sessions.choose_space.empty())
    query(fill(product_.sessions.choose_space, {{"", syntax_.name(usual_name(table_rules(dialect_), space))}}));
}

void Connection::watch(int socket, const Endpoint& endpoint) {
  if (socket < 0) {
    watch_.emplace(watchdog_, [this] {
      const std::scoped_lock lock(running_mutex_);
      if (running_ != nullptr) SQLCancel(running_);
    });
    return;
  }
  keep_alive(socket, watchdog_.timeout());
  watch_.emplace(watchdog_, socket, [endpoint, timeout = watchdog_.timeout(), patience = patience_] {
    return patience->excuses-- > 0 && is_working(endpoint, timeout, patience->session);
  });
}

Connection::Waiting Connection::start_waiting(SQLHSTMT statement) {
  watchdog_.throw_if_interrupted();
  patience_->excuses = most_excuses_;
  const std::scoped_lock lock(running_mutex_);
  running_ = statement;
  return {watch_->wait(), std::unique_ptr<Connection, StopWaiting>(this)};
}

void Connection::StopWaiting::operator()(Connection* connection) const {
  const std::scoped_lock lock(connection->running_mutex_);
  connection->running_ = nullptr;
}

SQLRETURN Connection::checked(SQLRETURN outcome, SQLSMALLINT type, SQLHANDLE handle) {
  if (!SQL_SUCCEEDED(outcome) && outcome != SQL_NO_DATA) fail(diagnostics_of(type, handle));
  return outcome;
}

void Connection::fail(const std::vector<Diagnostic>& diagnostics) {
  watch_->throw_if_broken_off();
  Error error = error_from(product_, diagnostics);
  SQLUINTEGER state = SQL_CD_FALSE;
  SQLGetConnectAttrW(link_.get(), SQL_ATTR_CONNECTION_DEAD, &state, 0, nullptr);
  throw state == SQL_CD_TRUE ? error.reclassify(ErrorKind::transient) : error;
}

std::string Connection::timed(std::string_view pattern, std::string_view name) const {
  return fill(pattern,
              {{"milliseconds", std::to_string(watchdog_.timeout().count())},
               {"seconds", std::to_string(std::chrono::ceil<std::chrono::seconds>(watchdog_.timeout()).count())},
               {"name", syntax_.text(name)}});
}

void Connection::use_setting(const std::string& on, const std::string& off) {
  if (on == setting_on_) return;
  setting_on_.clear();
  run_script(std::exchange(setting_off_, {}));
  run_script(on);
  setting_on_ = on;
  setting_off_ = off;
}

void Connection::set_attribute(SQLINTEGER attribute, SQLULEN value) {
  const auto waiting = start_waiting(nullptr);
  checked(SQLSetConnectAttrW(link_.get(), attribute, as_attribute(value), 0), SQL_HANDLE_DBC, link_.get());
}

void Connection::begin() {
  if (product_.sessions.begin.empty()) return set_attribute(SQL_ATTR_AUTOCOMMIT, SQL_AUTOCOMMIT_OFF);
  run_script(product_.sessions.begin);
}

void Connection::end(SQLSMALLINT outcome) {
  if (!product_.sessions.begin.empty())
    return run_script(outcome == SQL_COMMIT ? "COMMIT" : product_.sessions.roll_back);
  {
    const auto waiting = start_waiting(nullptr);
    checked(SQLEndTran(SQL_HANDLE_DBC, link_.get(), outcome), SQL_HANDLE_DBC, link_.get());
  }
  set_attribute(SQL_ATTR_AUTOCOMMIT, SQL_AUTOCOMMIT_ON);
}

Statement Connection::open() {
  SQLHSTMT handle = nullptr;
  checked(SQLAllocHandle(SQL_HANDLE_STMT, link_.get(), &handle), SQL_HANDLE_DBC, link_.get());
  return Statement(handle);
}

Statement Connection::prepare(const std::string& sql) {
  Statement statement = open();
  Wide text = to_wide(sql);
  call(SQLPrepareW, statement.get(), pointer_to(text), static_cast<SQLINTEGER>(text.size()));
  return statement;
}

Statement Connection::start(const std::string& sql) {
  Statement statement = open();
  Wide text = to_wide(sql);
  call(SQLExecDirectW, statement.get(), pointer_to(text), static_cast<SQLINTEGER>(text.size()));
  return statement;
}

bool Connection::get_value(SQLHSTMT statement, size_t column, SQLSMALLINT c_type, Buffer& out) {
  const size_t terminator = c_type == SQL_C_WCHAR ? 2 : (c_type == SQL_C_CHAR ? 1 : 0);
  for (size_t room = 8192;;) {
    char* const start = out.room(room);
    SQLLEN left = 0;
    if (call(SQLGetData, statement, static_cast<SQLUSMALLINT>(column + 1), c_type, start, static_cast<SQLLEN>(room),
             &left) == SQL_NO_DATA)
      return true;
    if (left == SQL_NULL_DATA) return false;
    const size_t taken = room - terminator;
    const bool is_last = left != SQL_NO_TOTAL && std::cmp_less_equal(left, taken);
    out.end_at(start + (is_last ? static_cast<size_t>(left) : taken));
    if (is_last) return true;
    room = left == SQL_NO_TOTAL ? 2 * room : static_cast<size_t>(left) - taken + terminator;
  }
}

TextRows Connection::rows_of(SQLHSTMT statement) {
  SQLSMALLINT columns = 0;
  call(SQLNumResultCols, statement, &columns);
  TextRows rows;
  Buffer value;
  while (columns > 0 && call(SQLFetch, statement) != SQL_NO_DATA) {
    TextRow& row = rows.emplace_back(columns);
    for (size_t i = 0; i < row.size(); ++i) {
      value.clear();
      if (get_value(statement, i, SQL_C_WCHAR, value))
        row[i] = from_wide({reinterpret_cast<const char16_t*>(value.data()), value.size() / 2});
    }
  }
  return rows;
}

TextRows Connection::query(const std::string& sql) {
  const Statement statement = start(sql);
  TextRows rows = rows_of(statement.get());
  while (call(SQLMoreResults, statement.get()) != SQL_NO_DATA) rows.append_range(rows_of(statement.get()));
  return rows;
}

void Connection::run_script(std::string_view statements) {
  if (statements.empty()) return;
  for (const std::string& each :
       product_.sessions.runs_scripts ? Names{std::string(statements)} : split_script(syntax_, statements))
    query(each);
}

}  // namespace penstock::odbc
