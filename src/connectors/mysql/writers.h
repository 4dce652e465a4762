#pragma once

#include "connectors/mysql/connection.h"

namespace penstock::mysql {

// The fastest writer that the server allows: LOAD DATA, prepared statements of many rows, or plain SQL.
std::unique_ptr<Writer> make_writer(Connection& connection, const WritePlan& plan);

// Writes the rows of a table that has the plan's fields, of the same types.
void merge_rows(Connection& connection, const WritePlan& plan, const TableName& work);

// For Dialect::plain_sql. An insert that cannot be rolled back keeps notes in that folder.
std::unique_ptr<Writer> make_plain_writer(Connection& connection, const Dialect& dialect, WritePlan plan,
                                          const std::filesystem::path& notes);
std::unique_ptr<Writer> make_remover(Connection& connection, const WritePlan& plan);

}  // namespace penstock::mysql
