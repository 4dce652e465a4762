#pragma once

#include <memory>

#include "connectors/duckdb/session.h"

namespace penstock::duckdb {

// Rows gather in a StagingTable, and each flush moves them to the target with one statement.
std::unique_ptr<Writer> open_writer(Session& session, const WritePlan& plan);

std::unique_ptr<Writer> open_remover(Session& session, const WritePlan& plan);

}  // namespace penstock::duckdb
