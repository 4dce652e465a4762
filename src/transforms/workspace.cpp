#include "transforms/workspace.h"

#include "connectors/duckdb/session.h"
#include "transforms/exact_arithmetic.h"

namespace penstock::transforms {

std::unique_ptr<duckdb::Session> Workspace::connect() {
  std::call_once(opened_, [this] {
    database_ = duckdb::Database::in_memory(duckdb::Database::Reach::nothing, context_);
    duckdb::Session session(database_, context_);
    define_arithmetic(session);
  });
  return std::make_unique<duckdb::Session>(database_, context_);
}

}  // namespace penstock::transforms
