#pragma once

#include <filesystem>
#include <mutex>
#include <string>

#include "engine/engine.h"
#include "server/json.h"

namespace penstock::server {

// One request of the server, in the process that carries it out.
class Task {
 public:
  Task(Json given, const std::stop_token& stop);

  [[nodiscard]] Pipeline pipeline() const;
  void send(const char* kind, const Json& content);  // from any thread

  const Json request;
  RunOptions options;

 private:
  std::mutex mutex_;
};

Json fields_json(const Table& table);
std::string reference_to(const TableName& table, const std::string& default_space);  // as `table` takes it

// The operations. Each returns its result.
Json test_source(Task& task);
Json list_databases(Task& task);
Json find_tables(Task& task);
Json describe_table(Task& task);
Json list_partitions(Task& task);
Json match_expression(Task& task);

Json fields_at_step(Task& task);
Json preview_rows(Task& task);
Json weigh_mapping(Task& task);
Json check_draft(Task& task);
Json write_ddl(Task& task);
Json run_ddl(Task& task);

Json run_to_end(Task& task);
Json verify_targets(Task& task);
Json forget_stream(Task& task);

}  // namespace penstock::server
