#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "connectors/gauss/channel.h"
#include "sql/session.h"

namespace penstock::gauss {

class Connection : public SqlSession {
 public:
  enum class Role : uint8_t { reader, writer, probe };
  Connection(const Endpoint& endpoint, const SessionContext& context, Role role);

  // What the database's compatibility mode and encoding mean for text.
  struct TextRules {
    bool keeps_empty = true;
    bool counts_bytes = true;  // of UTF-8, in the length of a VARCHAR
  };
  [[nodiscard]] const TextRules& text_rules() const { return text_rules_; }
  [[nodiscard]] const Syntax& syntax() const override { return syntax_; }

  // One statement only, so that no text inside it can start another.
  TextRows query(const std::string& sql) override;
  std::optional<TextRows> try_query(const std::string& sql);  // nothing if the server refuses it
  void run_script(const std::string& statements);

  struct ResultColumn {
    std::string name;
    uint32_t type;
    int32_t modifier;
  };
  std::vector<ResultColumn> describe(const std::string& sql);

  void start_copy(const std::string& sql);
  void send_copy_data(std::string_view data);
  uint64_t end_copy();  // returns the number of rows stored

  void start_reading(const std::string& sql);
  std::optional<Body> next_row();  // a DataRow, valid until the next call; nothing at the end

 private:
  void log_in(const Endpoint& endpoint, const std::string& name);
  void set_up(const Endpoint& endpoint, const SessionContext& context, Role role);
  void send_statement(const std::string& sql, bool executes);
  // The next message of one of those types. Nothing once the server is ready again; if it has refused, that throws.
  std::optional<Message> next(std::string_view types);

  // How many more silences the statement under way may be excused. The watchdog's thread counts them down.
  std::shared_ptr<std::atomic<int>> excuses_ = std::make_shared<std::atomic<int>>(0);
  std::optional<Channel> channel_;
  Syntax syntax_{.protocol = Protocol::postgres};
  TextRules text_rules_;
};

// The next value of a DataRow; nothing for NULL.
inline std::optional<std::string_view> take_value(Body& row) {
  const int32_t size = row.int32();
  return size < 0 ? std::nullopt : std::optional(row.bytes(size));
}

}  // namespace penstock::gauss
