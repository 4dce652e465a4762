// milvuswriter, otsreader and otswriter.
#include <fmt/format.h>
#include <algorithm>
#include <map>

#include "core/strings.h"
#include "datax/plugins.h"
#include "pipeline/mistakes.h"

namespace penstock::datax {
namespace {

Connection service_connection(const Plugin& plugin) {
  const Node endpoint = plugin.parameter.require("endpoint");
  Connection connection{.system = plugin.system, .at = endpoint.at};
  std::string_view address = trim(endpoint.text);
  const bool is_plain = address.starts_with("http://"), is_secure = address.starts_with("https://");
  if (address.contains("://")) address.remove_prefix(address.find("://") + 3);
  connection.address = address.substr(0, address.find('/'));
  if (connection.address.contains('@')) plugin.parameter.draft.refuse(endpoint.at, "'endpoint' takes no account");
  if (!connection.address.contains(':') && (is_plain || is_secure)) connection.address += is_plain ? ":80" : ":443";
  if (is_plain || is_secure) connection.options.emplace_back(is_plain ? "sslmode=disable" : "sslmode=verify-full");
  return connection;
}

Connection tablestore_connection(const Plugin& plugin) {
  const Section& parameter = plugin.parameter;
  parameter.pass_over({"newVersion", "maxRetryTime", "retrySleepInMillionSecond", "concurrencyWrite", "ioThreadCount",
                       "maxConnectCount", "socketTimeoutInMillisecond", "connectTimeoutInMillisecond", "bufferSize",
                       "requestTotalSizeLimitation"});
  parameter.allow("mode", {"normal"}, "Penstock keeps one version of each value");
  parameter.allow("isTimeseriesTable", {"false"}, "Penstock reads and writes wide-column tables");
  Connection connection = service_connection(plugin);
  connection.database = parameter.require("instanceName").text;
  connection.user = parameter.require("accessId").text;
  connection.password = parameter.require("accessKey");
  return connection;
}

std::string milvus_type(const Section& column, std::string_view key) {
  static const std::map<std::string, std::string> kTypes = {{"bool", "boolean"},
                                                            {"int8", "tinyint"},
                                                            {"int16", "smallint"},
                                                            {"int32", "int"},
                                                            {"int64", "bigint"},
                                                            {"float", "float4"},
                                                            {"double", "double"},
                                                            {"string", "varchar"},
                                                            {"varchar", "varchar"},
                                                            {"json", "json"},
                                                            {"floatvector", "float_vector"},
                                                            {"float16vector", "float16_vector"},
                                                            {"bfloat16vector", "bfloat16_vector"},
                                                            {"binaryvector", "binary_vector"},
                                                            {"sparsefloatvector", "sparse_float_vector"}};
  const Node given = column.require(key);
  const std::string name = lower(given.text);
  const Node dimension = column["dimension"], length = column["maxLength"];
  if (name == "array" && key == "type") return milvus_type(column, "elementType") + "[]";
  if (!kTypes.contains(name)) {
    if (is_given(given)) column.draft.refuse(given.at, "unknown type " + shown(given.text));
    return {};
  }
  const std::string& type = kTypes.at(name);
  const std::string size = type == "varchar" ? length.text : (type.ends_with("vector") ? dimension.text : "");
  return size.empty() || type.starts_with("sparse") ? type : fmt::format("{}({})", type, size);
}

// A column of otswriter: a name, or a name and a type.
void add_tablestore_column(Draft& draft, const Node& node, Node& fields, Names& types) {
  static const std::map<std::string, std::string> kTypes = {
      {"string", "text"}, {"int", "bigint"}, {"double", "double"}, {"bool", "boolean"}, {"binary", "bytes"}, {"", ""}};
  if (node.kind == Node::Kind::scalar) {
    fields.items.push_back(node);
    types.emplace_back();
    return;
  }
  const Section column(draft, node);
  fields.items.push_back(column.require("name"));
  types.push_back(kTypes.at(column.allow("type", {"string", "int", "double", "bool", "binary"})));
}

void require_whole_range(const Section& range) {
  range.pass_over({"split"});
  for (const auto& [key, bound] : {std::pair("begin", "INF_MIN"), std::pair("end", "INF_MAX")}) {
    for (const Node& node : range.items(key)) {
      const Section part(range.draft, node);
      std::ignore = part.find("value");
      part.allow("type", {bound}, "Penstock reads whole tables: import the job without 'range', and add a filter step");
    }
  }
}

}  // namespace

Outputs write_milvus(const Plugin& plugin) {
  const Section& parameter = plugin.parameter;
  Draft& draft = parameter.draft;
  parameter.pass_over({"connectTimeoutMs", "type"});
  Connection connection = service_connection(plugin);
  connection.database = parameter["database"].text;
  const Node token = parameter["token"], user = parameter["username"], password = parameter["password"];
  connection.user = is_given(token) ? "" : user.text;
  connection.password = is_given(token) ? token : password;

  Node fields = list_of({}, parameter.at()), create = map_at(parameter.at()), options = map_at(parameter.at());
  for (const Node& node : parameter.require_items("column")) {
    const Section column(draft, node);
    column.pass_over({"maxCapacity"});
    column.allow("autoId", {"false"}, "import the job without this column, and set create.auto_id");
    Node& field = fields.items.emplace_back(map_at(node.at));
    put(field, "name", column.require("name"));
    put(field, "type", milvus_type(column, "type"));
    if (column.flag("primaryKey")) put(field, "key", "true");
    if (column.flag("partitionKey")) put(create, "partition_key", column["name"]);
  }
  if (parameter.flag("enableDynamicSchema")) put(create, "dynamic_fields", "true");
  put(options, "partition", parameter["partition"]);
  put(options, "mode", parameter.allow("writeMode", {"upsert", "insert"}) == "insert" ? "insert" : "upsert");
  if (parameter.allow("schemaCreateMode", {"createIfNotExist", "ignore"},
                      "drop the collection yourself, and use createIfNotExist") != "ignore")
    put(options, "create", is_given(create) ? create : scalar("true", create.at));
  Node batch = map_at(parameter.at());
  put(batch, "rows", parameter["batchSize"]);
  put(options, "batch", batch);
  return {[=, &draft, collection = parameter.require("collection")](Flow flow) {
    Node place = map_at(collection.at);
    put(place, "connection", draft.connect(connection));
    put(place, "collection", collection);
    add_output(draft, flow, place, fields).items.append_range(options.items);
  }};
}

Flows read_tablestore(const Plugin& plugin, bool /*by_table*/) {
  const Section& parameter = plugin.parameter;
  Draft& draft = parameter.draft;
  require_whole_range(parameter.child("range"));
  std::vector<Pick> picks;
  for (const Node& node : parameter.require_items("column")) {
    const Section column(draft, node);
    const std::string type = column.allow("type", {"string", "int", "double", "bool"});
    picks.push_back(column.find("value") != nullptr ? Pick{.expression = constant(column, type, {})}
                                                    : Pick{.field = column.require("name").text});
  }
  Flow flow{.columns = fields_of(picks)};
  Node fields = list_of({}, parameter.at());
  // The type counts only for an attribute that the first rows lack.
  for (const std::string& name : flow.columns) {
    put(fields.items.emplace_back(map_at(fields.at)), "name", name);
    put(fields.items.back(), "type", "text");
  }
  const std::string connection = draft.connect(tablestore_connection(plugin));
  Node& step = draft.add_step("reader", "input", parameter.at(), flow);
  put(step, "connection", connection);
  put(step, "table", parameter.require("table"));
  put(step, "fields", fields);
  arrange(draft, flow, picks, parameter.at());
  return {flow};
}

Outputs write_tablestore(const Plugin& plugin) {
  const Section& parameter = plugin.parameter;
  Draft& draft = parameter.draft;
  parameter.allow("enableAutoIncrement", {"false"}, "a row that is sent again would get a second key");
  Connection connection = tablestore_connection(plugin);
  std::ignore = parameter.require("writeMode");
  if (parameter.allow("writeMode", {"PutRow", "UpdateRow"}) == "putrow")
    connection.options.emplace_back("put_rows=true");
  Node fields = list_of({}, parameter.at()), batch = map_at(parameter.at());
  Names types;
  for (const Node& node : parameter.require_items("primaryKey")) add_tablestore_column(draft, node, fields, types);
  for (const Node& node : parameter.items("column")) add_tablestore_column(draft, node, fields, types);
  put(batch, "rows", parameter["batchWriteCount"]);
  return {[=, &draft, table = parameter.require("table")](Flow flow) {
    Node casts = map_at(fields.at), place = map_at(table.at);
    for (size_t i = 0; i < types.size() && (flow.columns.empty() || i < flow.columns.size()); ++i) {
      if (!types[i].empty()) put(casts, draft.column_at(flow, i, fields.at), types[i]);
    }
    if (is_given(casts)) put(draft.add_step("typed", "select", fields.at, flow), "cast", casts);
    put(place, "connection", draft.connect(connection));
    put(place, "table", table);
    put(place, "mode", "upsert");
    put(add_output(draft, flow, place, fields), "batch", batch);
  }};
}

}  // namespace penstock::datax
