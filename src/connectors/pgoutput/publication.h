#pragma once

#include <span>
#include <string>
#include <vector>

#include "connectors/postgres/connection.h"

namespace penstock::pgoutput {

// The tables whose changes the server decodes for a stream. An administrator may make it, for an account that does not
// own them.
class Publication {
 public:
  Publication(postgres::Connection& connection, std::string name) : connection_(connection), name_(std::move(name)) {}

  // What keeps tables from being followed, or from being published without harm.
  std::vector<Error> find_obstacles(std::span<const Followed> tables);
  // Makes it hold just these tables. True if it has gained any.
  bool publish(std::span<const Followed> tables);
  // Waits for transactions that wrote to the tables: for all, or for those from before the tables were published.
  void wait_for_writers(std::span<const Followed> tables, bool all, const Watchdog& watchdog);
  void drop();

 private:
  struct Facts {
    bool exists = false, is_ours = false, is_usable = true;
  };
  Facts read_facts();
  std::vector<Error> find_unfit_tables(std::span<const Followed> tables);
  std::vector<Followed> unpublished(std::span<const Followed> tables);
  [[nodiscard]] std::string statement_to_add(std::span<const Followed> tables, bool exists) const;

  postgres::Connection& connection_;
  std::string name_;
};

}  // namespace penstock::pgoutput
