#pragma once

#include "connectors/mysql/connection.h"

namespace penstock::mysql {

// The fastest writer that the server allows: LOAD DATA, prepared statements of many rows, or plain SQL.
std::unique_ptr<Writer> make_writer(Connection& connection, const WritePlan& plan);

std::unique_ptr<Writer> make_remover(Connection& connection, const WritePlan& plan);

}  // namespace penstock::mysql
