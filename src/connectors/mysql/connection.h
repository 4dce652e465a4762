#pragma once

#include <mysql.h>

#include <memory>
#include <optional>
#include <span>

#include "core/connector.h"
#include "core/endpoint.h"
#include "core/error.h"
#include "sql/session.h"

namespace penstock::mysql {

inline constexpr std::string_view kStrictWriteMode =
    "ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION,STRICT_ALL_TABLES";
inline constexpr std::string_view kLaxWriteMode = kStrictWriteMode.substr(0, kStrictWriteMode.rfind(','));

// What a session found out about its server.
struct Server {
  bool mariadb = false;
  unsigned long version = 0;  // 80402
  bool plain_sql = false;
  bool transactions = true;
  bool local_infile = false;
  bool names_ignore_case = false;
  size_t max_packet = size_t{4} << 20;
  std::chrono::microseconds round_trip{};
  std::string sql_mode;
  // The session's zone is pinned to the server's present offset (in microseconds): TIMESTAMP values then convert
  // without ambiguity, while NOW() and CURDATE() still mean what they do to the server's users.
  // Nothing if the server refused our settings.
  std::optional<int64_t> zone_offset;
};

class Connection : public SqlSession {
 public:
  // A probe sets nothing up and uses only plain statements, so it also suits a server that merely speaks the protocol.
  enum class Role : uint8_t { reader, writer, probe };
  // `zone_offset` makes this session agree with an earlier one.
  Connection(const Endpoint& endpoint, const SessionContext& context, Role role,
             std::optional<int64_t> zone_offset = {});
  ~Connection() override;

  [[nodiscard]] const Syntax& syntax() const override { return syntax_; }
  [[nodiscard]] const Server& server() const { return server_; }
  [[nodiscard]] unsigned long id() const { return mysql_thread_id(handle_.get()); }
  // Gives a probe a way to tell a long statement from a dead link: see Watchdog::Watch.
  void watch_with(Watchdog& watchdog, std::function<bool()> server_is_working);
  TextRows query(const std::string& sql) override;
  // False if the server refused the statement, as opposed to the connection failing.
  bool try_query(const std::string& sql);
  void run_script(const std::string& statements);
  // A pipeline's SQL has backslash escapes. This respells its strings for a session that could not be given them.
  [[nodiscard]] std::string in_session_syntax(const std::string& sql) const;

  // Runs a statement that changes rows, and returns how many it matched.
  uint64_t execute(std::string_view sql);
  // LOAD DATA LOCAL. Whatever file the server names, it gets `data`; at any other time it gets an error.
  uint64_t load(std::string_view sql, std::string_view data);
  [[nodiscard]] unsigned warning_count() const { return mysql_warning_count(handle_.get()); }

  using Statement = std::unique_ptr<MYSQL_STMT, decltype(&mysql_stmt_close)>;
  Statement prepare(std::string_view sql);
  // `request` is the whole body of COM_STMT_EXECUTE, for a statement that returns no rows.
  uint64_t execute_prepared(std::string_view request);

  // Starts a result whose rows are then taken as they came off the wire: binary ones unless the server is limited to
  // plain SQL. Hold wait() while taking them.
  std::span<const MYSQL_FIELD> start_rows(const std::string& sql);
  std::optional<std::string_view> next_row();
  [[nodiscard]] auto wait() { return watch_->wait(); }

  // Sends a command whose answer the caller reads itself, through tls(), an SSL object, or without one from socket().
  void send_command(uint8_t command, std::string_view body);
  [[nodiscard]] int socket() const { return mysql_get_socket(handle_.get()); }
  [[nodiscard]] void* tls() const { return tls_; }

 private:
  void connect(const Endpoint& endpoint, const SessionContext& context, Role role);
  void configure(const SessionContext& context, Role role, std::optional<int64_t> zone_offset);
  void serve_only_our_data();
  [[noreturn]] void fail(MYSQL_STMT* statement = nullptr);

  std::unique_ptr<MYSQL, decltype(&mysql_close)> handle_{nullptr, mysql_close};
  std::optional<Watchdog::Watch> watch_;
  Statement open_result_{nullptr, mysql_stmt_close};
  Syntax syntax_{.protocol = Protocol::mysql, .backslash_escapes = true};
  Server server_;
  void* tls_ = nullptr;
  std::optional<std::string_view> infile_;
};

// An Error of the right kind for a server's or the client library's error number.
Error server_error(unsigned code, const std::string& message);

}  // namespace penstock::mysql
