#pragma once

#include <atomic>
#include <memory>

#include "connectors/mysql/connection.h"
#include "connectors/streamload/product.h"

namespace penstock::streamload {

inline constexpr int kLongestTimeoutSeconds = 259'200;  // that the servers accept

// A connection to the first frontend that answers.
class Session : public SqlSession {
 public:
  Session(const Endpoint& endpoint, const SessionContext& context);

  [[nodiscard]] const Syntax& syntax() const override { return connection_->syntax(); }
  [[nodiscard]] const Product& product() const { return product_; }
  TextRows query(const std::string& sql) override;
  // Nothing if the server refuses the statement.
  std::optional<TextRows> try_query(const std::string& sql);
  // A variable that this release lacks is passed over.
  void set(std::string_view assignment);
  bool names_ignore_case();  // those of tables
  mysql::Connection& connection() { return *connection_; }
  // While rows arrive, the server calls its session busy even if the link is dead, so it is not asked.
  void expect_steady_rows(bool steady) { *steady_ = steady; }

 private:
  void connect(const Endpoint& frontend, const SessionContext& context);

  const Product& product_;
  std::shared_ptr<std::atomic<bool>> steady_ = std::make_shared<std::atomic<bool>>(false);
  std::unique_ptr<mysql::Connection> connection_;
  std::optional<bool> names_ignore_case_;
};

}  // namespace penstock::streamload
