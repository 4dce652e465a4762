#include "connectors/postgres/connection.h"

#include <poll.h>

#include <fmt/format.h>
#include <algorithm>

#include "core/strings.h"

namespace penstock::postgres {
namespace {

constexpr Oid kByteaOid = 17;

bool session_is_working(const Endpoint& endpoint, std::chrono::milliseconds timeout, int pid) {
  try {
    Watchdog watchdog(std::min<std::chrono::milliseconds>(timeout, kConnectTimeout));
    Connection probe(endpoint, {.watchdog = watchdog, .spill_folder = {}}, Connection::Role::probe);
    return !probe
                .query(fmt::format("SELECT 1 FROM pg_stat_activity WHERE pid = {} AND state = 'active' "
                                   "AND wait_event_type IS DISTINCT FROM 'Client'",
                                   pid))
                .empty();
  } catch (const Error&) {
    return false;
  }
}

const char* ssl_mode_name(SslMode mode) {
  constexpr const char* kNames[] = {"disable", "prefer", "require", "verify-ca", "verify-full"};
  return kNames[static_cast<size_t>(mode)];
}

}  // namespace

Connection::Connection(const Endpoint& endpoint, const SessionContext& context, Role role) {
  connect(endpoint, context, role);
  std::function<bool()> is_working;
  if (role != Role::probe) {
    is_working = [endpoint, timeout = context.watchdog.timeout(), pid = PQbackendPID(handle_.get())] {
      return session_is_working(endpoint, timeout, pid);
    };
  }
  watch_.emplace(context.watchdog, PQsocket(handle_.get()), is_working);
  if (role == Role::probe) return;

  // Types that travel as text must be spelled the same way by every session.
  std::string settings = fmt::format(
      "SET standard_conforming_strings = on; SET DateStyle = ISO; SET IntervalStyle = postgres; SET extra_float_digits "
      "= 3; "
      "SET bytea_output = hex; SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0; SET jit = off; "
      "SET lock_timeout = {}; ",
      context.watchdog.timeout().count());
  if (version() >= 140000) settings += "SET idle_session_timeout = 0; ";
  if (version() >= 170000) settings += "SET transaction_timeout = 0; ";
  if (const std::string schema = endpoint.option("schema"); !schema.empty())
    settings += "SET search_path = " + syntax_.name(schema) + ", public; ";
  settings += role == Role::reader ? "SET default_transaction_read_only = on"
                                   : "SET default_transaction_isolation = 'read committed'";
  run_script(settings);
  only_reads_ = role == Role::reader;
}

// A filter can call set_config, which would let the statement after it write. Servers before 14 do not report it.
void Connection::stay_read_only() {
  if (!only_reads_ || PQtransactionStatus(handle_.get()) != PQTRANS_IDLE) return;
  const char* reported = PQparameterStatus(handle_.get(), "default_transaction_read_only");
  if (reported == nullptr || std::string_view(reported) != "on") run_script("SET default_transaction_read_only = on");
}

void Connection::connect(const Endpoint& endpoint, const SessionContext& context, Role role) {
  std::string authority = endpoint.option("sslrootcert");
  if (authority.empty() && endpoint.ssl_mode == SslMode::verify_full) authority = "system";
  const std::pair<const char*, std::string> parameters[] = {
      {"host", endpoint.host},
      {"port", std::to_string(endpoint.port)},
      {"user", endpoint.user},
      {"password", endpoint.password},
      {"dbname", endpoint.database},
      {"sslmode", ssl_mode_name(endpoint.ssl_mode)},
      {"sslrootcert", authority},
      {"sslcert", endpoint.option("sslcert")},
      {"sslkey", endpoint.option("sslkey")},
      {"gssencmode", "disable"},
      {"replication", role == Role::replication ? "database" : ""},
      {"client_encoding", "UTF8"},
      {"application_name", context.token}};
  std::vector<const char*> names, values;
  for (const auto& [name, value] : parameters) {
    names.push_back(name);
    values.push_back(value.c_str());
  }
  names.push_back(nullptr);
  handle_.reset(PQconnectStartParams(names.data(), values.data(), 0));
  PGconn* handle = handle_.get();
  PQsetErrorVerbosity(handle, PQERRORS_VERBOSE);
  PQsetNoticeProcessor(handle, [](void* /*context*/, const char* /*notice*/) {}, nullptr);

  const auto deadline =
      Watchdog::Clock::now() + std::min<std::chrono::milliseconds>(context.watchdog.timeout(), kConnectTimeout);
  auto state = PQstatus(handle) == CONNECTION_BAD ? PGRES_POLLING_FAILED : PGRES_POLLING_WRITING;
  while (state != PGRES_POLLING_OK) {
    context.watchdog.throw_if_interrupted();
    if (state == PGRES_POLLING_FAILED) throw connect_error(endpoint, PQerrorMessage(handle));
    if (Watchdog::Clock::now() > deadline) throw connect_error(endpoint, "timed out");
    pollfd socket{.fd = PQsocket(handle),
                  .events = static_cast<short>(state == PGRES_POLLING_READING ? POLLIN : POLLOUT)};
    if (poll(&socket, 1, 100) > 0) state = PQconnectPoll(handle);
  }
  PQsetErrorVerbosity(handle, PQERRORS_DEFAULT);
}

Result Connection::checked(PGresult* raw) {
  Result result(raw, PQclear);
  const ExecStatusType status = PQresultStatus(raw);
  if (status != PGRES_FATAL_ERROR && status != PGRES_BAD_RESPONSE) return result;
  watch_->throw_if_broken_off();
  throw result_error(raw, handle_.get());
}

Result Connection::last_result() {
  Result last(nullptr, PQclear);
  while (PGresult* next = PQgetResult(handle_.get())) {
    if (PQresultStatus(last.get()) == PGRES_FATAL_ERROR && last) {
      PQclear(next);  // the first error is the cause
    } else {
      last.reset(next);
    }
    if (PQstatus(handle_.get()) == CONNECTION_BAD) break;
  }
  if (PQresultStatus(last.get()) != PGRES_COMMAND_OK && PQresultStatus(last.get()) != PGRES_FATAL_ERROR) last.reset();
  return checked(last.release());
}

Result Connection::execute(const std::string& sql, std::span<const std::string_view> binary_parameters) {
  stay_read_only();
  std::vector<const char*> values;
  std::vector<int> sizes;
  for (const std::string_view parameter : binary_parameters) {
    values.push_back(parameter.data());
    sizes.push_back(static_cast<int>(parameter.size()));
  }
  const std::vector<int> formats(values.size(), 1);
  const auto waiting = wait();
  return checked(PQexecParams(handle_.get(), sql.c_str(), static_cast<int>(values.size()), nullptr, values.data(),
                              sizes.data(), formats.data(), 0));
}

TextRows Connection::query(const std::string& sql) {
  const Result result = execute(sql);
  TextRows rows(PQntuples(result.get()), TextRow(PQnfields(result.get())));
  for (int row = 0; row < std::ssize(rows); ++row) {
    for (int column = 0; column < std::ssize(rows[row]); ++column) {
      if (PQgetisnull(result.get(), row, column) != 0) continue;
      const size_t prefix = PQftype(result.get(), column) == kByteaOid ? 2 : 0;  // \x
      rows[row][column] = PQgetvalue(result.get(), row, column) + prefix;
    }
  }
  return rows;
}

void Connection::run_script(const std::string& statements) {
  const auto waiting = wait();
  checked(PQexec(handle_.get(), statements.c_str()));
}

Result Connection::describe(const std::string& sql) {
  const auto waiting = wait();
  checked(PQprepare(handle_.get(), "", sql.c_str(), 0, nullptr));
  return checked(PQdescribePrepared(handle_.get(), ""));
}

void Connection::send_copy_data(std::string_view data) {
  const auto waiting = wait();
  if (PQputCopyData(handle_.get(), data.data(), static_cast<int>(data.size())) != 1) checked(nullptr);
}

uint64_t Connection::end_copy() {
  const auto waiting = wait();
  if (PQputCopyEnd(handle_.get(), nullptr) != 1) checked(nullptr);
  return to_integer(PQcmdTuples(last_result().get()));
}

std::optional<std::string_view> Connection::next_copy_row() {
  copy_row_.reset();
  char* row = nullptr;
  const int size = PQgetCopyData(handle_.get(), &row, 0);
  copy_row_.reset(row);
  if (size >= 0) [[likely]]
    return std::string_view(row, size);
  if (size != -1) checked(nullptr);
  last_result();
  return std::nullopt;
}

std::optional<std::string_view> Connection::received_copy_row() {
  copy_row_.reset();
  char* row = nullptr;
  int size = PQgetCopyData(handle_.get(), &row, 1);
  // Under TLS one read may leave part of a record behind, for which the socket would not wake anyone.
  for (int reads = 0; size == 0 && reads < 2; ++reads) {
    if (PQconsumeInput(handle_.get()) != 1) checked(nullptr);
    size = PQgetCopyData(handle_.get(), &row, 1);
  }
  copy_row_.reset(row);
  if (size > 0) [[likely]]
    return std::string_view(row, size);
  if (size == 0) return std::nullopt;
  const auto waiting = wait();
  checked(PQgetResult(handle_.get()));
  throw Error(ErrorKind::transient, "the server stopped sending its log");
}

void Connection::flush() {
  const auto waiting = wait();
  if (PQflush(handle_.get()) != 0) checked(nullptr);
}

}  // namespace penstock::postgres
