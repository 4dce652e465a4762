#include "transforms/workspace.h"

#include "connectors/duckdb/session.h"
#include "transforms/exact_arithmetic.h"

namespace penstock::transforms {
namespace {

constexpr size_t kLeastBudget = size_t{128} << 20;  // with less, a join cannot hold a page of each of its partitions

}  // namespace

std::unique_ptr<duckdb::Session> Workspace::connect() {
  std::call_once(opened_, [this] {
    SessionContext context = context_;
    context.memory = std::max(context.memory, kLeastBudget);
    database_ = duckdb::Database::in_memory(duckdb::Database::Reach::nothing, context);
    duckdb::Session session(database_, context_);
    define_arithmetic(session);
  });
  return std::make_unique<duckdb::Session>(database_, context_);
}

bool Workspace::borrow(size_t bytes) {
  if (lent_.fetch_add(bytes) + bytes <= context_.memory / 4) return true;
  give_back(bytes);
  return false;
}

}  // namespace penstock::transforms
