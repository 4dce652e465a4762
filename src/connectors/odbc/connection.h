#pragma once

#include <atomic>
#include <mutex>

#include "connectors/odbc/login.h"
#include "core/connector.h"
#include "sql/session.h"

namespace penstock::odbc {

class Connection final : public SqlSession {
 public:
  enum class Role : uint8_t { work, probe };  // a probe only asks about another session
  Connection(const Endpoint& endpoint, const SessionContext& context, Role role = Role::work);

  [[nodiscard]] const Product& product() const { return product_; }
  [[nodiscard]] const Dialect& dialect() const { return dialect_; }
  [[nodiscard]] const Syntax& syntax() const override { return syntax_; }
  // The rows of all its results.
  TextRows query(const std::string& sql) override;
  void run_script(std::string_view statements);
  // A pattern of the product's Sessions.
  [[nodiscard]] std::string timed(std::string_view pattern, std::string_view name = {}) const;
  // Puts a setting in force, of which a session can have only one, after taking back the last. Empty for none.
  void use_setting(const std::string& on, const std::string& off);

  void begin();
  void end(SQLSMALLINT outcome);  // SQL_COMMIT or SQL_ROLLBACK
  void set_attribute(SQLINTEGER attribute, SQLULEN value);
  [[nodiscard]] const std::string& pattern_escape() const { return pattern_escape_; }

  Statement open();
  Statement prepare(const std::string& sql);
  Statement start(const std::string& sql);
  TextRows rows_of(SQLHSTMT statement);  // of its present result
  // Appends a value of the present row, of any length. False for NULL.
  bool get_value(SQLHSTMT statement, size_t column, SQLSMALLINT c_type, Buffer& out);

  // Runs one ODBC function on the statement, under the watchdog. Throws if it fails.
  template <typename Function, typename... Arguments>
  SQLRETURN call(Function function, SQLHSTMT statement, Arguments... arguments) {
    const auto waiting = start_waiting(statement);
    return checked(function(statement, arguments...), SQL_HANDLE_STMT, statement);
  }
  // For a function that does not wait for the server.
  SQLRETURN checked(SQLRETURN outcome, SQLSMALLINT type, SQLHANDLE handle);
  [[noreturn]] void fail(const std::vector<Diagnostic>& diagnostics);

 private:
  // Shared with the watchdog's thread.
  struct Patience {
    std::atomic<int64_t> session, excuses;
  };
  struct StopWaiting {
    void operator()(Connection* connection) const;
  };
  using Waiting =
      std::pair<std::unique_ptr<Watchdog::Watch, Watchdog::Watch::EndWait>, std::unique_ptr<Connection, StopWaiting>>;
  Waiting start_waiting(SQLHSTMT statement);
  void watch(int socket, const Endpoint& endpoint);

  const Product& product_;
  const Dialect& dialect_;
  Syntax syntax_;
  Watchdog& watchdog_;
  int64_t most_excuses_;
  Link link_;
  std::mutex running_mutex_;
  SQLHSTMT running_ = nullptr;
  std::shared_ptr<Patience> patience_ = std::make_shared<Patience>();
  std::optional<Watchdog::Watch> watch_;
  std::string pattern_escape_, setting_on_, setting_off_;
};

}  // namespace penstock::odbc
