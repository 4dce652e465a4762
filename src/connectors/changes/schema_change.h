#pragma once

#include <string>
#include <vector>

#include "core/change_log.h"

namespace penstock::changes {

inline constexpr const char* kCopyAgainHint = "run with --restart to copy the tables again";

// Something happened to a table that the log does not tell row by row.
Error cannot_follow(const TableName& table, const std::string& what, const std::string& hint = kCopyAgainHint);
Error table_gone(const TableName& table, const std::string& how);
Error key_changed(const TableName& table);
Error column_gone(const TableName& table, const std::string& column);
Error column_retyped(const TableName& table, const Field& before, const Field& after);

Error unreadable_mark();

// Whether a column that is changed from one type to the other keeps each of its values.
bool keeps_values(const Field& before, const Field& after);

// The log has a column with values that `wanted` cannot hold. If the catalog `today` has moved on as well, the error is
// transient: the next attempt describes the table anew.
Error outgrown(const Followed& followed, const Field& wanted, const Field& logged, const std::vector<Table>& today);

// Whether the table had a column of that name when it was described.
bool is_described(const Followed& followed, const std::string& column);

}  // namespace penstock::changes
