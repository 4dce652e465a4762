#include "connectors/gauss/connection.h"

#include <fmt/format.h>
#include <algorithm>
#include <map>

#include "connectors/gauss/login.h"
#include "connectors/postgres/errors.h"
#include "core/strings.h"

namespace penstock::gauss {
namespace {

using namespace std::string_view_literals;

constexpr int32_t kProtocol = 3 << 16;
constexpr int32_t kOwnProtocol = kProtocol | 51;  // below 3.51 the server does not say how often to hash the password
constexpr uint32_t kByteaOid = 17;
// The server also calls itself active while it waits for a link that has stalled, so rows in flight get only so many.
constexpr int kExcusesForRows = 20;

std::string terminated(std::string_view text) {
  if (text.contains('\0')) throw Error(ErrorKind::failed, "the server takes no NUL character in a statement");
  return std::string(text) + '\0';
}

Error read_error(Body body) {
  std::map<char, std::string> fields;
  for (std::string_view field = body.text(); !field.empty(); field = body.text()) fields[field[0]] = field.substr(1);
  Error error = postgres::server_error([&](char letter) { return fields[letter]; });
  const std::string& state = error.parts().code;
  if (state == "YY002" || state == "YY003") error.reclassify(ErrorKind::contention);  // a lock did not come
  return error;
}

bool session_is_working(const Endpoint& endpoint, std::chrono::milliseconds timeout, const std::string& name) {
  try {
    Watchdog watchdog(std::min<std::chrono::milliseconds>(timeout, kConnectTimeout));
    Connection probe(endpoint, {.watchdog = watchdog, .token = "penstock ", .spill_folder = {}},
                     Connection::Role::probe);
    return !probe
                .query("SELECT 1 FROM pg_stat_activity WHERE state = 'active' AND application_name = " +
                       probe.syntax().text(name))
                .empty();
  } catch (const Error&) {
    return false;
  }
}

std::vector<Connection::ResultColumn> read_columns(Body body) {
  std::vector<Connection::ResultColumn> columns(static_cast<uint16_t>(body.int16()));
  for (Connection::ResultColumn& column : columns) {
    column.name = body.text();
    body.bytes(6);  // the table and the column that it comes from
    column.type = body.int32();
    body.int16();  // the type's size
    column.modifier = body.int32();
    body.int16();  // the format
  }
  return columns;
}

}  // namespace

Connection::Connection(const Endpoint& endpoint, const SessionContext& context, Role role) {
  // Sessions are told apart by name: under a thread pool they have no process id of their own.
  static std::atomic<size_t> sessions = 0;
  const std::string name = context.token + std::to_string(++sessions);
  try {
    channel_.emplace(endpoint, context.watchdog,
                     [endpoint, name, timeout = context.watchdog.timeout(), excuses = excuses_] {
                       return (*excuses)-- > 0 && session_is_working(endpoint, timeout, name);
                     });
    log_in(endpoint, name);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::cancelled) throw;
    const Error::Parts& parts = error.parts();
    throw Error(parts.kind, fmt::format("cannot connect to {}: {}", endpoint.display(), parts.message))
        .code(parts.code)
        .hint(parts.hint)
        .hint(parts.message.contains("password") ? "check the user and password" : kConnectHint);
  }
  if (role != Role::probe) set_up(endpoint, context, role);
}

void Connection::log_in(const Endpoint& endpoint, const std::string& name) {
  std::string startup = big_endian(find_dialect(endpoint.system)->own_login ? kOwnProtocol : kProtocol);
  for (const auto& [key, value] : {std::pair{"user"sv, endpoint.user},
                                   {"database", endpoint.database},
                                   {"client_encoding", "UTF8"},
                                   {"application_name", name}}) {
    if (!value.empty()) startup += terminated(key) + terminated(value);
  }
  channel_->put(std::nullopt, startup + '\0');
  channel_->flush();
  Login login(endpoint);
  for (Message message = channel_->receive(); message.type != 'Z'; message = channel_->receive()) {
    if (message.type == 'E') throw read_error(message.body);
    if (const auto answer = message.type == 'R' ? login.answer(message.body) : std::nullopt) {
      channel_->put('p', *answer);
      channel_->flush();
    }
  }
  channel_->logged_in();
}

void Connection::set_up(const Endpoint& endpoint, const SessionContext& context, Role role) {
  std::string settings =
      "SET standard_conforming_strings = on; SET DateStyle = ISO; SET IntervalStyle = postgres; "
      "SET extra_float_digits = 3; SET bytea_output = hex; SET statement_timeout = 0; SET client_min_messages = "
      "error; ";
  if (const std::string schema = endpoint.option("schema"); !schema.empty())
    settings += "SET search_path = " + syntax_.name(schema) + ", public; ";
  run_script(settings + (role == Role::reader ? "SET default_transaction_read_only = on"
                                              : "SET default_transaction_isolation = 'read committed'"));
  std::map<std::string, std::string> found;
  for (const TextRow& row :
       query("SELECT name, setting FROM pg_settings WHERE name IN ('sql_compatibility', 'server_encoding', "
             "'behavior_compat_options', 'session_timeout', 'lock_timeout', 'lockwait_timeout', "
             "'update_lockwait_timeout')"))
    found[row[0].value_or("")] = row[1].value_or("");
  // A release may lack any of these, or keep it for administrators.
  const auto set = [&](const std::string& name, const std::string& value) {
    if (found.contains(name)) try_query(fmt::format("SET {} = {}", name, syntax_.text(value)));
  };
  set("session_timeout", "0");
  for (const char* name : {"lock_timeout", "lockwait_timeout", "update_lockwait_timeout"})
    set(name, std::to_string(context.watchdog.timeout().count()));

  const auto keeps_empty = [this] { return value("SELECT CASE WHEN ''::text IS NULL THEN 0 ELSE 1 END") == "1"; };
  if (const auto options = found.find("behavior_compat_options"); options != found.end() && !keeps_empty())
    set(options->first, options->second + (options->second.empty() ? "" : ",") + "accept_empty_str");
  const std::string& encoding = found["server_encoding"];
  text_rules_ = {.keeps_empty = keeps_empty(),
                 .counts_bytes =
                     encoding == "SQL_ASCII" ||
                     (encoding == "UTF8" && found.contains("sql_compatibility") && found["sql_compatibility"] != "PG")};
}

std::optional<Message> Connection::next(std::string_view types) {
  std::optional<Error> refusal;
  while (true) {
    Message message{};
    try {
      message = channel_->receive();
    } catch (const Error& error) {
      if (!refusal || error.kind() == ErrorKind::cancelled) throw;
      throw Error(*refusal).reclassify(ErrorKind::transient);  // the server has said why it hangs up
    }
    if (message.type == 'Z') break;
    if (message.type == 'E' && !refusal) refusal = read_error(message.body);
    if (!refusal && types.contains(message.type)) return message;
    if (message.type == 'G') {  // a user's SQL holds a COPY FROM STDIN
      channel_->put('f', terminated("there is nothing to copy"));
      channel_->flush();
    }
  }
  if (refusal) throw Error(*refusal);
  return std::nullopt;
}

void Connection::send_statement(const std::string& sql, bool executes) {
  *excuses_ = INT32_MAX;
  channel_->put('P', terminated("") + terminated(sql) + std::string(2, '\0'));
  if (executes) channel_->put('B', "\0\0\0\0\0\0\0\0"sv);  // no names, no parameters, and results as text
  channel_->put('D', executes ? "P\0"sv : "S\0"sv);
  if (executes) channel_->put('E', "\0\0\0\0\0"sv);  // every row
  channel_->put('S', {});
  channel_->flush();
}

TextRows Connection::query(const std::string& sql) {
  send_statement(sql, true);
  std::vector<ResultColumn> columns;
  TextRows rows;
  while (auto message = next("TD")) {
    if (message->type == 'T') {
      columns = read_columns(message->body);
      continue;
    }
    message->body.int16();
    TextRow& row = rows.emplace_back();
    for (const ResultColumn& column : columns) {
      auto value = take_value(message->body);
      if (value && column.type == kByteaOid && value->starts_with("\\x")) value->remove_prefix(2);
      row.emplace_back(value);
    }
  }
  return rows;
}

std::optional<TextRows> Connection::try_query(const std::string& sql) {
  try {
    return query(sql);
  } catch (const Error& error) {
    if (!is_refusal(error)) throw;
    return std::nullopt;
  }
}

void Connection::run_script(const std::string& statements) {
  *excuses_ = INT32_MAX;
  channel_->put('Q', terminated(statements));
  channel_->flush();
  next({});
}

std::vector<Connection::ResultColumn> Connection::describe(const std::string& sql) {
  send_statement(sql, false);
  std::vector<ResultColumn> columns;
  while (const auto message = next("T")) columns = read_columns(message->body);
  return columns;
}

void Connection::start_copy(const std::string& sql) {
  *excuses_ = kExcusesForRows;
  channel_->put('Q', terminated(sql));
  channel_->flush();
  if (!next("G")) throw Error(ErrorKind::failed, "the server did not start the COPY");
}

void Connection::send_copy_data(std::string_view data) {
  *excuses_ = kExcusesForRows;
  channel_->put('d', data);
  channel_->flush();
}

uint64_t Connection::end_copy() {
  channel_->put('c', {});
  channel_->flush();
  uint64_t rows = 0;
  while (auto message = next("C")) rows = to_integer(split(message->body.text(), ' ').back());
  return rows;
}

void Connection::start_reading(const std::string& sql) {
  send_statement(sql, true);
  *excuses_ = kExcusesForRows;
}

std::optional<Body> Connection::next_row() {
  auto message = next("D");
  if (!message) return std::nullopt;
  excuses_->store(kExcusesForRows, std::memory_order_relaxed);
  message->body.int16();
  return message->body;
}

}  // namespace penstock::gauss
