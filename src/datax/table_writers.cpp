// The writers of SQL databases: by JDBC, and by Stream Load.
#include <fmt/format.h>
#include <algorithm>

#include "core/strings.h"
#include "datax/jdbc.h"
#include "pipeline/mistakes.h"

namespace penstock::datax {
namespace {

Node target_fields(const Section& parameter) {
  const std::span<const Node> columns = parameter.require_items("column");
  Node fields = list_of({}, columns.empty() ? 0 : columns.front().at);
  for (const Node& column : parameter.texts("column")) {
    for (const std::string_view name : split(column.text, ','))
      fields.items.push_back(scalar(bare_name(name), column.at));
  }
  return fields.items.size() == 1 && fields.items[0].text == "*" ? Node() : fields;
}

Node statements(const Section& parameter, std::string_view key, const std::string& table) {
  constexpr std::string_view kPlaceholder = "@table";
  const std::vector<Node> session = session_statements(parameter, true), own = parameter.texts(key);
  Node list = list_of({}, parameter.at());
  if (!own.empty()) list.items = session;
  for (Node statement : own) {
    for (size_t at = 0; (at = statement.text.find(kPlaceholder, at)) != std::string::npos; at += table.size())
      statement.text.replace(at, kPlaceholder.size(), table);
    list.items.push_back(std::move(statement));
  }
  return list;
}

Node batch_limits(const Section& parameter, std::string_view rows_key, std::string_view bytes_key) {
  Node batch = map_at(parameter.at());
  if (const auto rows = parameter.number(rows_key))
    put(batch, "rows", scalar(std::to_string(*rows), parameter[rows_key].at));
  if (const auto bytes = parameter.number(bytes_key))
    put(batch, "bytes", scalar(std::to_string(std::min<int64_t>(*bytes, 1 << 30)), parameter[bytes_key].at));
  return batch;
}

void put_upsert(Node& options) {
  put(options, "mode", "upsert");
  put(options, "if_no_key", "insert");
}

// "insert", "replace", "update" or "update (key, key)".
void put_write_mode(const Section& parameter, Node& options) {
  const Node given = parameter["writeMode"];
  const size_t open = given.text.find('(');
  const std::string mode = lower(trim(given.text.substr(0, open)));
  if (mode.empty() || mode == "insert" || mode == "copy") return;
  if (mode != "replace" && mode != "update") {
    return parameter.draft.refuse(given.at, "Penstock cannot honour the 'writeMode' " + shown(given.text),
                                  "choose from: insert, replace, update");
  }
  if (mode == "replace")
    parameter.draft.notice("writeMode replace is an upsert: columns that are not written keep their values");
  if (open == std::string::npos) return put_upsert(options);
  Names key;
  for (const std::string_view name :
       split(std::string_view(given.text).substr(open + 1, given.text.rfind(')') - open - 1), ','))
    key.push_back(bare_name(name));
  put(options, "mode", "upsert");
  put(options, "key", list_of(key, given.at));
}

void add_outputs(const Section& parameter, const Connection& connection, const std::vector<TableItem>& items,
                 const Node& options, Outputs& outputs) {
  const Node fields = target_fields(parameter);
  for (const TableItem& item : items) {
    for (const TableItem& table : item.each()) {
      outputs.emplace_back([=](Flow flow) {
        Node place = map_at(table.at);
        put(place, "connection", parameter.draft.connect(connection));
        put(place, "table", table.expression(*find_dialect(connection.system)));
        Node& step = add_output(parameter.draft, flow, place, fields);
        step.items.append_range(options.items);
        put(step, "before", statements(parameter, "preSql", table.prefix));
        put(step, "after", statements(parameter, "postSql", table.prefix));
      });
    }
  }
}

// These are read again for each table, of which a job with problems may have none.
void note_table_keys(const Section& parameter) {
  for (const char* key : {"column", "preSql", "postSql", "session", "username", "password"})
    std::ignore = parameter.find(key);
}

// Penstock encodes the rows itself, so how DataX would have done it has no bearing.
void check_load_properties(const Section& properties) {
  properties.pass_over({"format", "column_separator", "row_delimiter", "line_delimiter", "strip_outer_array",
                        "read_json_by_line", "fuzzy_parse", "num_as_string", "ignore_json_size", "strict_mode",
                        "timeout", "partial_update", "partial_columns", "file.type", "file.column_separator",
                        "file.line_delimiter", "file.strip_outer_array"});
  properties.allow("max_filter_ratio", {"0", "0.0"},
                   "errorLimit.percentage sets bad rows aside, and keeps them in a file");
}

// The hosts of `loadUrl` are frontends, and share the query port of `jdbcUrl`.
void add_load_addresses(const Section& parameter, Connection& connection) {
  Names others;
  bool has_port = false;
  for (const Node& url : parameter.require_items("loadUrl")) {
    std::string_view address = trim(url.text);
    if (address.starts_with("https://") && !has_port) connection.options.emplace_back("http_sslmode=verify-full");
    if (address.contains("://")) address.remove_prefix(address.find("://") + 3);
    address = address.substr(0, address.find('/'));
    const size_t colon = address.rfind(':');
    const std::string host(address.substr(0, colon));
    if (connection.address.empty()) connection.address = host;
    if (!std::exchange(has_port, true) && colon != std::string_view::npos) {
      connection.options.push_back("http_port=" + std::string(address.substr(colon + 1)));
      if (host == connection.address.substr(0, connection.address.rfind(':'))) continue;
    }
    others.emplace_back(address);
  }
  if (!others.empty()) connection.options.push_back("frontends=" + join(others, ","));
}

}  // namespace

Outputs write_jdbc(const Plugin& plugin) {
  const Section& parameter = plugin.parameter;
  note_table_keys(parameter);
  parameter.pass_over(
      {"emptyAsNull", "print", "driver", "encoding", "commitSize", "copyQueueSize", "copyProcessorNum"});
  Node options = map_at(parameter.at());
  put_write_mode(parameter, options);
  put(options, "batch", batch_limits(parameter, "batchSize", "batchByteSize"));
  Outputs outputs;
  if (plugin.system == "adb-pg" && parameter.find("connection") == nullptr) {
    Connection connection{.system = plugin.system,
                          .address = parameter.require("host").text + ":" + parameter.require("port").text,
                          .database = parameter.require("database").text,
                          .user = parameter["username"].text,
                          .password = parameter["password"],
                          .at = parameter.at()};
    std::vector<TableItem> tables = table_items(parameter);
    for (TableItem& table : tables) table.prefix = parameter.require("schema").text + "." + table.prefix;
    std::ignore = parameter.require("table");
    add_outputs(parameter, connection, tables, options, outputs);
    return outputs;
  }
  for (const Node& node : parameter.require_items("connection")) {
    const Section entry(parameter.draft, node);
    entry.pass_over({"driver"});
    std::ignore = entry.require_items("table");
    if (const auto connection = jdbc_connection(plugin, entry.require("jdbcUrl")))
      add_outputs(parameter, *connection, table_items(entry), options, outputs);
  }
  return outputs;
}

Outputs write_stream_load(const Plugin& plugin) {
  const Section& parameter = plugin.parameter;
  note_table_keys(parameter);
  parameter.pass_over({"flushInterval", "flushQueueLength", "labelPrefix", "maxRetries", "maxBatchByteSize"});
  const bool is_starrocks = plugin.system == "starrocks";
  parameter.pass_over({is_starrocks ? "batchSize" : "maxBatchSize"});
  check_load_properties(parameter.child("loadProps"));
  Node options = map_at(parameter.at());
  put_upsert(options);
  put(options, "batch", batch_limits(parameter, "maxBatchRows", is_starrocks ? "maxBatchSize" : "batchSize"));

  const std::span<const Node> entries = parameter.items("connection");
  if (entries.size() > 1) parameter.draft.refuse(entries[1].at, "this writer takes one connection");
  if (!entries.empty()) parameter.pass_over({"jdbcUrl", "table", "database", "selectedDatabase"});
  const Section entry = entries.empty() ? parameter : Section(parameter.draft, entries.front());
  const Node url = entry["jdbcUrl"], flat_database = entry["database"];
  const std::string database = is_given(flat_database) ? flat_database.text : entry.require("selectedDatabase").text;
  Connection connection =
      jdbc_connection(plugin, url)
          .value_or(
              Connection{.user = parameter["username"].text, .password = parameter["password"], .at = parameter.at()});
  connection.system = plugin.system;
  connection.database = database;
  add_load_addresses(parameter, connection);
  if (const Node cluster = parameter["clusterName"]; is_given(cluster))
    connection.options.push_back("cluster=" + cluster.text);
  std::ignore = entry.require("table");
  Outputs outputs;
  add_outputs(parameter, connection, table_items(entry), options, outputs);
  return outputs;
}

}  // namespace penstock::datax
