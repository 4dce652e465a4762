#pragma once

#include "connectors/streamload/payload.h"
#include "connectors/streamload/session.h"

// The server overwrites a row whose key comes again, so an insert looks first.
namespace penstock::streamload {

bool may_have_rows(Session& session, const TableName& table);  // if not, there is no need to look

// A key that the table shares with the encoded rows, or with its twin, as "id=7".
std::optional<std::string> find_known_key(Session& session, const RowFormat& format, std::string_view rows);
std::optional<std::string> find_known_key(Session& session, const Table& table, const TableName& twin);

void refuse_known_key(const std::optional<std::string>& key);  // throws if there is one

}  // namespace penstock::streamload
