#pragma once

#include "connectors/streamload/payload.h"
#include "connectors/streamload/session.h"

// The server overwrites a row whose key comes again, so an insert looks first. These throw, naming a key, if the table
// already has one of those that are about to be added.
namespace penstock::streamload {

bool may_have_rows(Session& session, const TableName& table);  // if not, there is no need to look
void refuse_known_keys(Session& session, const RowFormat& format, std::string_view rows);
void refuse_known_keys(Session& session, const Table& table, const TableName& twin);

}  // namespace penstock::streamload
