#include "connectors/mysql/connection.h"

#include <dlfcn.h>
#include <errmsg.h>

#include <fmt/format.h>
#include <algorithm>
#include <filesystem>
#include <mutex>

#include "connectors/mysql/escapes.h"
#include "connectors/mysql/tls.h"
#include "connectors/mysql/types.h"
#include "core/calendar.h"
#include "core/strings.h"

namespace penstock::mysql {
namespace {

// The login plug-ins lie beside the client library, which itself knows only the folder that it was built for.
std::filesystem::path plugin_folder() {
  Dl_info library{};
  dladdr(mysql_get_client_info(), &library);
  return std::filesystem::path(library.dli_fname).replace_filename("plugin");
}

// How long the server waits for us, which is as long as the other end of the pipeline may hold us up.
constexpr int kServerPatienceSeconds = 7 * 86'400;

constexpr std::string_view kNoGreeting = "reading initial communication packet', system error: 110";  // ETIMEDOUT

int whole_seconds(std::chrono::milliseconds time) {
  return static_cast<int>(std::chrono::ceil<std::chrono::seconds>(time).count());
}

bool session_is_working(const Endpoint& endpoint, std::chrono::milliseconds timeout, unsigned long id) {
  try {
    Watchdog watchdog(std::min<std::chrono::milliseconds>(timeout, kConnectTimeout));
    Connection probe(endpoint, {.watchdog = watchdog, .spill_folder = {}}, Connection::Role::probe);
    return !probe
                .query(
                    fmt::format("SELECT 1 FROM information_schema.PROCESSLIST WHERE ID = {} AND COMMAND <> 'Sleep' "
                                "AND LOWER(COALESCE(STATE, '')) NOT IN ('sending to client', 'receiving from client', "
                                "'writing to net', 'reading from net', 'reading file', 'starting') "
                                "AND COALESCE(INFO, '') NOT LIKE 'LOAD DATA%'",
                                id))
                .empty();
  } catch (const Error&) {
    return false;
  }
}

// The server's modes, less those that change what our own literals and the values we read mean.
std::string reading_mode(const std::string& server_mode) {
  constexpr std::string_view kDropped[] = {"NO_BACKSLASH_ESCAPES",
                                           "PAD_CHAR_TO_FULL_LENGTH",
                                           "EMPTY_STRING_IS_NULL",
                                           "NO_ZERO_DATE",
                                           "NO_ZERO_IN_DATE",
                                           "TRADITIONAL",
                                           "ORACLE"};
  Names kept = {"ALLOW_INVALID_DATES"};
  for (const std::string_view mode : split(server_mode, ',')) {
    if (!mode.empty() && !std::ranges::contains(kDropped, mode)) kept.emplace_back(mode);
  }
  return join(kept, ",");
}

}  // namespace

Connection::Connection(const Endpoint& endpoint, const SessionContext& context, Role role,
                       std::optional<int64_t> zone_offset) {
  context.watchdog.throw_if_interrupted();
  server_.plain_sql = role == Role::probe || find_dialect(endpoint.system)->plain_sql;
  server_.transactions = find_dialect(endpoint.system)->transactions;
  connect(endpoint, context, role);
  std::function<bool()> is_working;
  if (role != Role::probe) {
    is_working = [endpoint, timeout = context.watchdog.timeout(), id = id()] {
      return session_is_working(endpoint, timeout, id);
    };
  }
  watch_with(context.watchdog, is_working);
  if (role != Role::probe) configure(context, role, zone_offset);
}

void Connection::watch_with(Watchdog& watchdog, std::function<bool()> server_is_working) {
  watch_.emplace(watchdog, socket(), std::move(server_is_working));
}

Connection::~Connection() {
  // Otherwise closing would first read the rest of the result.
  if (handle_->status != MYSQL_STATUS_READY) mariadb_cancel(handle_.get());
}

void Connection::connect(const Endpoint& endpoint, const SessionContext& context, Role role) {
  static std::once_flag library_ready;
  std::call_once(library_ready, [] { mysql_library_init(0, nullptr, nullptr); });
  handle_.reset(mysql_init(nullptr));
  MYSQL* handle = handle_.get();
  const unsigned timeout =
      whole_seconds(std::min<std::chrono::milliseconds>(context.watchdog.timeout(), kConnectTimeout));
  const unsigned protocol = MYSQL_PROTOCOL_TCP;
  const unsigned local_infile = role == Role::writer ? 1 : 0;
  mysql_optionsv(handle, MYSQL_OPT_CONNECT_TIMEOUT, &timeout);
  mysql_optionsv(handle, MYSQL_OPT_PROTOCOL, &protocol);
  mysql_optionsv(handle, MYSQL_OPT_LOCAL_INFILE, &local_infile);
  mysql_optionsv(handle, MYSQL_PLUGIN_DIR, plugin_folder().c_str());
  mysql_optionsv(handle, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  mysql_optionsv(handle, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "penstock");
  serve_only_our_data();
  TlsPolicy tls(handle, endpoint);
  if (mysql_real_connect(handle, endpoint.host.c_str(), endpoint.user.c_str(), endpoint.password.c_str(),
                         endpoint.database.empty() ? nullptr : endpoint.database.c_str(), endpoint.port, nullptr,
                         CLIENT_FOUND_ROWS | CLIENT_MULTI_RESULTS) == nullptr) {
    const unsigned code = tls.refusal().empty() ? mysql_errno(handle) : CR_SSL_CONNECTION_ERROR;
    Error error = server_error(code, fmt::format("cannot connect to {}: {}", endpoint.display(),
                                                 tls.refusal().empty() ? mysql_error(handle) : tls.refusal()));
    if (code == CR_SSL_CONNECTION_ERROR) error.hint(kTlsHint);
    if (code == CR_CONNECTION_ERROR || code == CR_CONN_HOST_ERROR) error.reclassify(ErrorKind::unreachable);
    // MySQL speaks first, and most other servers wait for their client.
    if (std::string_view(mysql_error(handle)).ends_with(kNoGreeting))
      error.reclassify(ErrorKind::unreachable).hint("nothing greeted us as MySQL does: check the port and the scheme");
    throw error.hint(kConnectHint);
  }
  server_.mariadb = mariadb_connection(handle) != 0;
  server_.version = mysql_get_server_version(handle);
  tls_ = tls.session();
}

void Connection::serve_only_our_data() {
  mysql_set_local_infile_handler(
      handle_.get(),
      [](void** state, const char* /*file*/, void* self) {
        *state = &static_cast<Connection*>(self)->infile_;
        return static_cast<Connection*>(self)->infile_ ? 0 : 1;
      },
      [](void* state, char* out, unsigned room) {
        std::string_view& rest = **static_cast<std::optional<std::string_view>*>(state);
        const size_t count = rest.copy(out, room);
        rest.remove_prefix(count);
        return static_cast<int>(count);
      },
      [](void* /*state*/) {},
      [](void* /*state*/, char* message, unsigned room) {
        message[std::string_view("the server asked for a local file, and was refused").copy(message, room - 1)] = '\0';
        return CR_UNKNOWN_ERROR;
      },
      this);
}

void Connection::configure(const SessionContext& context, Role role, std::optional<int64_t> zone_offset) {
  // The quicker of two, as a busy machine may hold either up.
  server_.round_trip = std::chrono::microseconds::max();
  const auto timed = [this](const std::string& sql) {
    const auto asked = std::chrono::steady_clock::now();
    query(sql);
    const auto taken = std::chrono::ceil<std::chrono::microseconds>(std::chrono::steady_clock::now() - asked);
    server_.round_trip = std::min(server_.round_trip, taken);
  };
  timed("SET NAMES utf8mb4");  // init_connect, or a server that ignores the handshake, may have chosen otherwise
  try {
    // The lock only labels the session, for evict(): a connection id alone may be another's after a restart.
    const std::string label =
        server_.plain_sql ? "" : fmt::format(", GET_LOCK(CONCAT({}, CONNECTION_ID()), 0)", syntax_.text(context.token));
    const TextRow facts = query(
                              "SELECT @@sql_mode, @@max_allowed_packet, @@local_infile, @@lower_case_table_names, "
                              "TIMESTAMPDIFF(MINUTE, UTC_TIMESTAMP(), NOW())" +
                              label)
                              .at(0);
    server_.sql_mode = facts[0].value_or("");
    server_.max_packet = to_integer(facts[1].value_or(""));
    server_.local_infile = facts[2] == "1" && !server_.plain_sql;
    server_.names_ignore_case = facts[3] != "0";
    // MariaDB takes no offset past these.
    const int64_t minutes = std::clamp<int64_t>(
        zone_offset ? *zone_offset / kMicrosPerSecond / 60 : to_integer(facts[4].value_or("")), -12 * 60, 13 * 60);
    const std::string mode = role == Role::writer ? std::string(kStrictWriteMode) : reading_mode(server_.sql_mode);
    // MySQL 8 otherwise gives sizes of tables that are up to a day old.
    const bool caches_sizes = !server_.mariadb && !server_.plain_sql && server_.version >= 80003;
    timed(fmt::format(
        "SET SESSION sql_mode = '{0}', time_zone = '{1}{2:02}:{3:02}', autocommit = 1, sql_safe_updates = 0, "
        "sql_select_limit = {4}, {5} = 0, lock_wait_timeout = {6}, innodb_lock_wait_timeout = {6}, "
        "net_read_timeout = {7}, net_write_timeout = {7}, wait_timeout = {7}{8}",
        mode, minutes < 0 ? '-' : '+', std::abs(minutes) / 60, std::abs(minutes) % 60, UINT64_MAX,
        server_.mariadb ? "max_statement_time" : "max_execution_time", whole_seconds(context.watchdog.timeout()),
        kServerPatienceSeconds, caches_sizes ? ", information_schema_stats_expiry = 0" : ""));
    server_.sql_mode = mode;
    server_.zone_offset = minutes * 60 * kMicrosPerSecond;
  } catch (const Error& error) {
    if (!server_.plain_sql || !is_refusal(error)) throw;
    syntax_.backslash_escapes = (handle_->server_status & SERVER_STATUS_NO_BACKSLASH_ESCAPES) == 0;
  }
}

void Connection::fail(MYSQL_STMT* statement) {
  watch_->throw_if_broken_off();
  const bool own = statement != nullptr && mysql_stmt_errno(statement) != 0;
  const unsigned code = own ? mysql_stmt_errno(statement) : mysql_errno(handle_.get());
  Error error = server_error(code, own ? mysql_stmt_error(statement) : mysql_error(handle_.get()));
  if (code == CR_SSL_CONNECTION_ERROR) error.reclassify(ErrorKind::transient);  // how a cut link shows under TLS
  throw error;
}

TextRows Connection::query(const std::string& sql) {
  const auto waiting = wait();
  MYSQL* handle = handle_.get();
  if (mysql_real_query(handle, sql.data(), sql.size()) != 0) fail();
  TextRows rows;
  int more = 0;
  for (; more == 0; more = mysql_next_result(handle)) {
    const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> result(mysql_store_result(handle),
                                                                          mysql_free_result);
    if (!result && mysql_field_count(handle) != 0) fail();
    if (!result) continue;
    const std::span fields(mysql_fetch_fields(result.get()), mysql_num_fields(result.get()));
    while (MYSQL_ROW values = mysql_fetch_row(result.get())) {
      const unsigned long* lengths = mysql_fetch_lengths(result.get());
      TextRow& row = rows.emplace_back(fields.size());
      for (size_t i = 0; i < fields.size(); ++i) {
        if (values[i] == nullptr) continue;
        const std::string_view value(values[i], lengths[i]);
        row[i] = is_binary_string(fields[i]) ? to_hex(value) : std::string(value);
      }
    }
  }
  if (more > 0) fail();
  return rows;
}

bool Connection::try_query(const std::string& sql) {
  try {
    query(sql);
    return true;
  } catch (const Error& error) {
    if (!is_refusal(error)) throw;
    return false;
  }
}

void Connection::run_script(const std::string& statements) {
  const auto allow_several = [&](enum_mysql_set_option option) {
    const auto waiting = wait();
    if (statements.contains(';') && mysql_set_server_option(handle_.get(), option) != 0 && !server_.plain_sql) fail();
  };
  allow_several(MYSQL_OPTION_MULTI_STATEMENTS_ON);
  query(in_session_syntax(statements));
  allow_several(MYSQL_OPTION_MULTI_STATEMENTS_OFF);
}

std::string Connection::in_session_syntax(const std::string& sql) const {
  return syntax_.backslash_escapes ? sql : without_backslash_escapes(sql);
}

uint64_t Connection::execute(std::string_view sql) {
  const auto waiting = wait();
  if (mysql_real_query(handle_.get(), sql.data(), sql.size()) != 0) fail();
  return mysql_affected_rows(handle_.get());
}

uint64_t Connection::load(std::string_view sql, std::string_view data) {
  infile_ = data;
  const auto forget = [](std::optional<std::string_view>* infile) { infile->reset(); };
  const std::unique_ptr<std::optional<std::string_view>, decltype(forget)> guard(&infile_);
  return execute(sql);
}

Connection::Statement Connection::prepare(std::string_view sql) {
  const auto waiting = wait();
  Statement statement(mysql_stmt_init(handle_.get()), mysql_stmt_close);
  if (!statement || mysql_stmt_prepare(statement.get(), sql.data(), sql.size()) != 0) fail(statement.get());
  return statement;
}

void Connection::send_command(uint8_t command, std::string_view body) {
  const auto waiting = wait();
  MYSQL* handle = handle_.get();
  if (handle->methods->db_command(handle, static_cast<enum_server_command>(command), body.data(), body.size(), 1,
                                  nullptr) != 0)
    fail();
}

uint64_t Connection::execute_prepared(std::string_view request) {
  send_command(COM_STMT_EXECUTE, request);
  const auto waiting = wait();
  if (mysql_read_query_result(handle_.get()) != 0) fail();
  return mysql_affected_rows(handle_.get());
}

std::span<const MYSQL_FIELD> Connection::start_rows(const std::string& sql) {
  if (server_.plain_sql) {
    execute(sql);
    return {handle_->fields, handle_->field_count};
  }
  open_result_ = prepare(sql);
  const auto waiting = wait();
  if (mysql_stmt_execute(open_result_.get()) != 0) fail(open_result_.get());
  return {open_result_->fields, open_result_->field_count};
}

std::optional<std::string_view> Connection::next_row() {
  constexpr unsigned long kFailed = -1U;
  constexpr unsigned char kEndMark = 0xFE;
  MYSQL* handle = handle_.get();
  const unsigned long size = mysql_net_read_packet(handle);
  const bool failed = static_cast<unsigned>(size) == kFailed;
  if (!failed && (size >= 8 || handle->net.read_pos[0] != kEndMark)) [[likely]] {
    return std::string_view(reinterpret_cast<const char*>(handle->net.read_pos), size);
  }
  // The library did not see the result end, so tell it.
  handle->status = MYSQL_STATUS_READY;
  if (open_result_) open_result_->state = MYSQL_STMT_FETCH_DONE;
  if (failed) fail();
  open_result_.reset();
  return std::nullopt;
}

}  // namespace penstock::mysql
