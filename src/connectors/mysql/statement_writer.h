#pragma once

#include "connectors/mysql/connection.h"
#include "connectors/mysql/row_encoder.h"

namespace penstock::mysql {

// Gathers rows into statements. A warning means that the server changed or dropped a value, so it is an error.
class StatementWriter : public Writer {
 public:
  StatementWriter(Connection& connection, WritePlan plan);

  void write(const Batch& batch, size_t begin, size_t end) override;
  void flush() override;

 protected:
  [[nodiscard]] virtual bool has_room(const Batch& batch, size_t row) const = 0;
  virtual void append(const Batch& batch, size_t row) = 0;
  virtual void run() = 0;  // sends the rows gathered, and checks the answer

  void check_warnings(size_t expected);
  void check_inserted(uint64_t count);
  // The server would drop the connection, which looks like a fault of the network.
  void check_packet(size_t size) const;
  [[nodiscard]] bool fits_packet(size_t gathered, size_t more) const;
  [[nodiscard]] std::string insert_into(std::string_view verb = "INSERT") const;
  // A row that only the collation would match is passed over if the plan asks for that column exactly.
  [[nodiscard]] std::string key_equals(const std::string& column, std::string_view literal) const;

  Connection& connection_;
  const Syntax& syntax_;
  WritePlan plan_;
  RowEncoder encoder_;
  size_t rows_ = 0, invalid_enums_ = 0;

 private:
  void send();

  size_t sent_ = 0;
};

}  // namespace penstock::mysql
