#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/pgoutput/lsn.h"
#include "connectors/postgres/connection.h"

namespace penstock::pgoutput {

// Makes the server keep its log from a stream's position on.
class Slot {
 public:
  Slot(postgres::Connection& connection, std::string name) : connection_(connection), name_(std::move(name)) {}

  std::vector<Error> find_obstacles(const Endpoint& endpoint, const SessionContext& context);
  // Throws if another process runs the stream. Otherwise none can for as long as the connection lasts.
  void lock();

  std::optional<Lsn> position();  // nothing if it does not exist
  void create();
  // Throws unless the slot still has every change from there on. Ends any session that is left reading it.
  void take_over(Lsn from);
  void drop();
  // One that create() has just made would hold the log back for a stream that cannot go on.
  void drop_if_new();

 private:
  std::string ask(std::string_view column);
  void end_reader();

  postgres::Connection& connection_;
  std::string name_;
  bool is_new_ = false;
};

}  // namespace penstock::pgoutput
