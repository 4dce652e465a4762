#pragma once

#include <libpq-fe.h>

#include <memory>
#include <optional>
#include <span>

#include "core/connector.h"
#include "core/endpoint.h"
#include "core/error.h"
#include "sql/session.h"

namespace penstock::postgres {

using Result = std::unique_ptr<PGresult, decltype(&PQclear)>;

class Connection : public SqlSession {
 public:
  enum class Role : uint8_t { reader, writer, probe, replication };
  Connection(const Endpoint& endpoint, const SessionContext& context, Role role);

  [[nodiscard]] const Syntax& syntax() const override { return syntax_; }
  [[nodiscard]] int version() const { return PQserverVersion(handle_.get()); }

  // In such a database a length counts bytes.
  [[nodiscard]] bool is_sql_ascii() const {
    return std::string_view(PQparameterStatus(handle_.get(), "server_encoding")) == "SQL_ASCII";
  }

  // One statement only, so that no text inside it can start another.
  TextRows query(const std::string& sql) override;
  Result execute(const std::string& sql, std::span<const std::string_view> binary_parameters = {});
  void run_script(const std::string& statements);
  Result describe(const std::string& sql);

  // After execute("COPY ... FROM STDIN").
  void send_copy_data(std::string_view data);
  uint64_t end_copy();  // returns the number of rows stored

  // After execute("COPY ... TO STDOUT"): one row, valid until the next call, or nothing at the end.
  // Hold wait() while taking rows.
  std::optional<std::string_view> next_copy_row();
  [[nodiscard]] auto wait() { return watch_->wait(); }

  // After run_script("START_REPLICATION ..."), which copies both ways and never ends: a row, if one has come whole.
  std::optional<std::string_view> received_copy_row();
  void flush();
  [[nodiscard]] int socket() const { return PQsocket(handle_.get()); }
  [[nodiscard]] int pid() const { return PQbackendPID(handle_.get()); }

 private:
  void connect(const Endpoint& endpoint, const SessionContext& context, Role role);
  void stay_read_only();
  Result checked(PGresult* raw);
  Result last_result();

  std::unique_ptr<PGconn, decltype(&PQfinish)> handle_{nullptr, PQfinish};
  std::optional<Watchdog::Watch> watch_;
  std::unique_ptr<char, decltype(&PQfreemem)> copy_row_{nullptr, PQfreemem};
  bool only_reads_ = false;
  Syntax syntax_{.protocol = Protocol::postgres};
};

// An Error of the right kind for a failed result, or for a connection that failed with that (verbose) message.
Error result_error(const PGresult* result, const PGconn* connection);
Error connect_error(const Endpoint& endpoint, const std::string& message);

}  // namespace penstock::postgres
