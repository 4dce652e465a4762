#include "connectors/mysql/reader.h"

#include <algorithm>

#include "sql/select.h"

namespace penstock::mysql {
namespace {

// Learning a character set takes the server as long as converting and checking this much.
constexpr int64_t kWorthLearningBytes = int64_t{2} << 20;

bool is_stored_as_utf8(const Field& field) {
  return field.native.charset.starts_with("utf8") || (field.native.charset.empty() && field.type.kind != Kind::text);
}

}  // namespace

bool may_hold_unmapped_bytes(const Field& field) {
  const std::string& charset = field.native.charset;
  return field.type.kind == Kind::text && field.type.labels.empty() && !charset.empty() && charset != "latin1" &&
         !charset.starts_with("utf") && charset != "ucs2";
}

Scan in_session_syntax(const Connection& connection, Scan scan) {
  scan.query = connection.in_session_syntax(scan.query);
  scan.filter = connection.in_session_syntax(scan.filter);
  return scan;
}

Charset* LearntCharsets::find(const std::string& name, Connection& connection) {
  const std::scoped_lock lock(mutex_);
  if (!charsets_.contains(name)) charsets_.emplace(name, Charset::learn(name, connection));
  return charsets_.at(name).get();
}

TableReader::TableReader(const Endpoint& endpoint, const SessionContext& context, std::optional<int64_t> zone_offset,
                         std::shared_ptr<LearntCharsets> charsets)
    : connection_(endpoint, context, Connection::Role::reader, zone_offset), charsets_(std::move(charsets)) {
  if (!connection_.server().plain_sql)
    connection_.query("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
}

void TableReader::freeze() {
  if (!connection_.server().plain_sql) {
    connection_.query("START TRANSACTION WITH CONSISTENT SNAPSHOT");
  } else if (connection_.server().transactions) {
    connection_.try_query("BEGIN");
  }
}

void TableReader::start(const Scan& scan, const Split& split) {
  const Server& server = connection_.server();
  const std::map<size_t, Charset*> conversions = own_conversions(scan);
  const auto is_guarded = [&](const Field& field) { return conversions.empty() && may_hold_unmapped_bytes(field); };
  Names columns;
  bool server_converts = false;
  for (const Field& field : scan.fields) {
    columns.push_back(is_guarded(field) ? RowDecoder::guarded(exact_column(field)) : exact_column(field));
    server_converts |= conversions.empty() && !is_stored_as_utf8(field) && !is_guarded(field);
  }
  if (!server.plain_sql) ask_for_conversion(server_converts);
  const auto wire =
      connection_.start_rows(select_sql(connection_.syntax(), in_session_syntax(connection_, scan), columns, split));
  decoder_.emplace(wire, scan.fields, !server.plain_sql, server.zone_offset);
  for (size_t i = 0; i < scan.fields.size(); ++i) {
    if (is_guarded(scan.fields[i])) decoder_->expect_guarded(i);
  }
  for (const auto& [column, charset] : conversions) {
    const MARIADB_CHARSET_INFO* sent = mariadb_get_charset_by_nr(wire[column].charsetnr);
    if (sent != nullptr && scan.fields[column].native.charset != sent->csname)
      throw changed_structure().column(scan.fields[column].name);
    decoder_->convert(column, *charset);
  }
}

// We convert text in a fraction of the server's time. It converts either all the columns of a result or none.
std::map<size_t, Charset*> TableReader::own_conversions(const Scan& scan) {
  if (connection_.server().plain_sql || scan.table.bytes < kWorthLearningBytes) return {};
  std::map<size_t, Charset*> conversions;
  for (size_t i = 0; i < scan.fields.size(); ++i) {
    const Field& field = scan.fields[i];
    if (is_stored_as_utf8(field)) continue;
    if (field.type.kind != Kind::text || field.native.charset.empty()) return {};
    conversions[i] = charsets_->find(field.native.charset, connection_);
    if (conversions[i] == nullptr) return {};
  }
  return conversions;
}

// The server spends time on each value even to find that it needs no converting.
void TableReader::ask_for_conversion(bool wanted) {
  if (std::exchange(converts_, wanted) != wanted)
    connection_.query(wanted ? "SET character_set_results = utf8mb4" : "SET character_set_results = NULL");
}

std::string TableReader::exact_column(const Field& field) const {
  const Server& server = connection_.server();
  std::string column = connection_.syntax().name(field.name);
  // As text a FLOAT has six digits, and a DOUBLE(M,D) only D; a computed double has all of them.
  const bool rounded = field.type.kind == Kind::float32 || field.limits.float_decimals >= 0;
  if (server.plain_sql && rounded) return column + " * 1e0";
  return field.type.kind == Kind::instant && !server.zone_offset ? "UNIX_TIMESTAMP(" + column + ")" : column;
}

}  // namespace penstock::mysql
