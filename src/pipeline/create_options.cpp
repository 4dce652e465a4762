#include "pipeline/create_options.h"

#include "pipeline/create_script.h"
#include "pipeline/mistakes.h"
#include "pipeline/sql_tokens.h"
#include "pipeline/values.h"

namespace penstock {
namespace {

using namespace values;

Value<std::string> column_type() {
  return checked(name("type"), [](const std::string& type, const Node& /*node*/, const Scope& scope) {
    if (!is_type_name(scope.syntax(), type)) throw mistake(shown(type) + " is more than the type of one column");
  });
}

Value<std::vector<ColumnChoice>> column_choices() {
  using C = ColumnChoice;
  const Value<C> one = group<C>("a field of 'create'",
                                {option("type", &C::type, column_type(), "The column's type, as the target spells it.",
                                        {.example = "\"DECIMAL(12,2)\"", .otherwise = "one that loses nothing"}),
                                 option("length", &C::length, integer(1, INT32_MAX),
                                        "The length of a text or binary column, as the target counts.",
                                        {.example = "400", .otherwise = "the source's"})});
  return {.shape = {.form = Shape::Form::map, .parts = {one.shape}}, .read = [one](const Node& node, Scope& scope) {
            if (node.kind != Node::Kind::map) throw wrong_value(node, scope, "a map of field names");
            std::vector<C> choices;
            for (const Node& entry : node.items) {
              scope.key = entry.key;
              scope.attempt(entry, [&] { choices.emplace_back(one.read(entry, scope)).name = entry.key; });
            }
            return choices;
          }};
}

Value<std::string> dimension() {
  const Value<size_t> count = integer(1, 262'144);
  return {.shape = count.shape,
          .read = [count](const Node& node, Scope& scope) { return std::to_string(count.read(node, scope)); }};
}

Value<std::string> metric() {
  const Names names = {"COSINE", "IP", "L2", "HAMMING", "JACCARD"};
  const Value<size_t> position = one_of(names);
  return {.shape = position.shape,
          .read = [=](const Node& node, Scope& scope) { return names[position.read(node, scope)]; }};
}

Value<CreateOptions> option_map() {
  using C = CreateOptions;
  return group<C>(
      "'create'",
      {option("table_type", &C::table_type, choice<TableType>({"primary_key", "detail"}),
              "`primary_key` keeps one row for each key. `detail` has no key, and keeps every row.",
              {.example = "detail", .otherwise = "`primary_key` if there is a key"}),
       option("fields", &C::fields, column_choices(), "Types and lengths for single columns.",
              {.example = "{memo: {length: 400}}"}),
       option("properties", &C::properties, map_of(text()), "Further table properties, or other values for the usual.",
              {.example = "{compression: ZSTD}"}),
       option("sql", &C::sql, picked("sql", sql()), "A CREATE TABLE to run in place of the generated one.",
              {.example = "CREATE TABLE orders (id BIGINT PRIMARY KEY)"}),
       option("backends", &C::backends, integer(1, 10'000), "StarRocks, Doris: the number of BE nodes.",
              {.example = "5", .otherwise = "3; in a run, those alive", .systems = "starrocks doris"}),
       option("lifetime_rows", &C::lifetime_rows, integer(1, 1'000'000'000'000'000),
              "StarRocks, Doris, SelectDB: the most rows that the table will hold. It decides the buckets.",
              {.example = "2000000000",
               .otherwise = "the server chooses the buckets",
               .systems = "starrocks doris selectdb"}),
       option("row_bytes", &C::row_bytes, integer(1, INT32_MAX), "With `lifetime_rows`: the size of an average row.",
              {.example = "200",
               .otherwise = "a guess from the types",
               .systems = "starrocks doris selectdb",
               .advanced = true}),
       option("storage_medium", &C::storage_medium, choice<StorageMedium>({"HDD", "SSD"}),
              "StarRocks, Doris: the kind of disk.",
              {.example = "SSD", .otherwise = "`HDD` in StarRocks", .systems = "starrocks doris"}),
       option("orientation", &C::orientation, choice<Orientation>({"column", "row"}),
              "GaussDB, openGauss: a column store or a row store.",
              {.example = "row", .otherwise = "`column`", .systems = "gaussdb opengauss"}),
       option("compression", &C::compression, choice<TableCompression>({"no", "low", "middle", "high"}),
              "GaussDB, openGauss: how a column store is compressed.",
              {.example = "middle", .otherwise = "`low`", .systems = "gaussdb opengauss"}),
       option("compress_level", &C::compress_level, integer(0, 3),
              "GaussDB, openGauss: a higher level saves space and slows queries.",
              {.example = "1", .otherwise = "`0`", .systems = "gaussdb opengauss"}),
       option("dimension", &C::dimension, map_of(dimension()),
              "Milvus: the fields of text, arrays or bytes that hold vectors, each with its dimension.",
              {.example = "{embedding: 768}", .systems = "milvus"}),
       option("metric", &C::metric, metric(), "Milvus: the measure of distance that the index is built for.",
              {.example = "L2", .otherwise = "`COSINE`; `HAMMING` for binary vectors", .systems = "milvus"}),
       option("index", &C::index, name(), "Milvus: the type of the vector index.",
              {.example = "HNSW", .otherwise = "`AUTOINDEX`", .systems = "milvus"}),
       option("index_params", &C::index_params, map_of(text()), "Milvus: the parameters of that `index`.",
              {.example = "{M: 16, efConstruction: 200}", .systems = "milvus"}),
       option("partition_key", &C::partition_key, picked("column", name()),
              "Milvus: the field by which it chooses a row's partition.", {.example = "tenant", .systems = "milvus"}),
       option("shards", &C::shards, integer(1, 64), "Milvus: the number of shards.",
              {.example = "2", .otherwise = "the server's", .systems = "milvus"}),
       option("auto_id", &C::auto_id, boolean(), "Milvus: adds a key that the server fills, for rows that have none.",
              {.example = "true", .systems = "milvus"}),
       option("dynamic_fields", &C::dynamic_fields, boolean(),
              "Milvus: lets later rows have fields that the collection lacks.",
              {.example = "true", .systems = "milvus"})});
}

}  // namespace

Value<std::optional<CreateOptions>> create_options() {
  const Value<CreateOptions> map = option_map();
  return {.shape = either({boolean().shape, map.shape}),
          .read = [map](const Node& node, Scope& scope) -> std::optional<CreateOptions> {
            if (node.kind == Node::Kind::map) return map.read(node, scope);
            return boolean().read(node, scope) ? std::optional(CreateOptions()) : std::nullopt;
          },
          .show = [](const std::optional<CreateOptions>& value) { return value ? "true" : "false"; }};
}

void check_create(const OutputStep& output, const Node& node, Scope& scope) {
  if (output.create->table_type == TableType::detail && output.mode == WriteMode::upsert) {
    scope.report(node.find("table_type")->at,
                 mistake("a detail table has no key to upsert by", "use table_type: primary_key, or another mode"));
  }
  if (!output.create->index_params.empty() && output.create->index.empty())
    scope.report(node.find("index_params")->key_at, mistake("'index_params' needs 'index'"));
  if (output.create->sql.empty() || !output.table || scope.dialect == nullptr) return;
  scope.attempt(*node.find("sql"),
                [&] { read_create_script(*scope.dialect, output.create->sql, {&*output.table, 1}, ""); });
}

}  // namespace penstock
