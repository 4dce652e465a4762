// The replies of Milvus, Tablestore, Stream Load and embedding services.
#include <algorithm>

#include "connectors/milvus/dynamic_fields.h"
#include "connectors/milvus/field_data.h"
#include "connectors/streamload/description.h"
#include "connectors/streamload/verdict.h"
#include "connectors/tablestore/plain_buffer.h"
#include "connectors/tablestore/service.h"
#include "connectors/tablestore/values.h"
#include "core/strings.h"
#include "core/value_text.h"
#include "target.h"
#include "transforms/embedding_reply.h"

namespace penstock::fuzz {
namespace {

using namespace std::literals;
using protobuf::Message;
using protobuf::Request;

constexpr milvus::Version kMilvus{2, 6};
constexpr int kFieldData = 15;  // where a trial keeps a column, beside the description of its collection

void read_milvus_type(Input input) {
  const auto type = milvus::FieldType::parse(input.rest());
  if (!type) throw Error(ErrorKind::invalid, "no type");
  require(milvus::FieldType::parse(type->name()).value_or(milvus::FieldType()).name() == type->name(),
          "a type reads back from its name");
}

void read_milvus_reply(Input input) {
  const Message reply(input.rest());
  const auto collection = milvus::Collection::read({}, reply);
  const Schema fields = {collection.to_table(kMilvus).fields[0]};
  milvus::require_supported(collection.fields[0]);
  Batch batch;
  batch.reset(fields, {});
  batch.rows = milvus::read_field_data(collection.fields[0], reply.message(kFieldData), batch.columns[0]);
  require_sound(fields, batch);
}

Names milvus_replies() {
  Names replies;
  for (const auto& [type, value] : {std::pair("Bool", "true"),
                                    {"Int64", "-1"},
                                    {"Float", "0.5"},
                                    {"VarChar(9)", "é"},
                                    {"JSON", "{}"},
                                    {"Array<VarChar(9)>(4)", R"(["a","b"])"},
                                    {"Array<Double>(4)", "[1,2]"},
                                    {"FloatVector(2)", "[1,2]"},
                                    {"Float16Vector(2)", "[1,2]"},
                                    {"BinaryVector(8)", "01100101"},
                                    {"SparseFloatVector", R"({"7":0.5})"}}) {
    const milvus::FieldSchema field{
        .name = "c", .type = *milvus::FieldType::parse(type), .is_key = true, .nullable = true};
    const Type stored = field.to_field(kMilvus).type;
    Column column;
    column.reset(layout_of(stored.kind), 2);
    require(parser_for(stored.kind)(stored, value, column, 0) == nullptr, "the seed is a value");
    column.set_null(1);
    Request reply;
    reply.nested(milvus::proto::DescribeCollectionResponse::schema,
                 [&] { milvus::Collection{.fields = {field}}.write_schema(reply); });
    reply.nested(kFieldData, [&] { milvus::write_field_data(field, column, 0, 2, reply); });
    replies.emplace_back(reply.message());
  }
  return replies;
}

void read_dynamic_fields(Input input) {
  const Schema fields = {{.name = "a", .type = Type::of(static_cast<Kind>(input.choice(17)))}};
  const milvus::DynamicFields dynamic({.fields = {{.name = milvus::kDynamicField}}}, fields);
  Batch batch;
  batch.reset(fields, {.rows = 1});
  dynamic.unpack(input.rest(), batch);
  batch.rows = 1;
  require_sound(fields, batch);
  Buffer object;
  dynamic.pack(batch, 0, object);
  dynamic.add_others(input.rest(), object);
}

void decode_cells(const std::vector<tablestore::Cell>& cells) {
  for (const tablestore::Cell& cell : cells) {
    for (const Kind kind : {Kind::boolean, Kind::integer, Kind::float32, Kind::float64, Kind::text, Kind::binary}) {
      const Schema fields = {{.type = Type::of(kind)}};
      Batch batch;
      batch.reset(fields, {.rows = 1});
      tablestore::CellCodec(fields[0]).decode(cell, batch.columns[0], batch.rows++, batch.faults);
      require_sound(fields, batch);
    }
  }
}

std::string plain_buffer_of(const std::vector<tablestore::Cell>& cells) {
  Buffer out;
  tablestore::RowBuilder row(out);
  for (size_t i = 0; i < cells.size(); ++i) i == 0 ? row.add_key(cells[i]) : row.add_attribute(cells[i]);
  row.finish();
  return std::string(out.view());
}

void read_plain_buffer(Input input) {
  perhaps([&] { tablestore::error_in(Message(input.rest())); });
  for (tablestore::RowParser rows(input.rest()); !rows.at_end();) {
    const std::vector<tablestore::Cell>& cells = rows.next();
    decode_cells(cells);
    const std::string again = plain_buffer_of(cells);
    require(surely([&] { return tablestore::RowParser(again).next(); }) == cells, "a row reads back");
  }
}

Names plain_buffers() {
  using enum tablestore::ValueType;
  return {plain_buffer_of({{"k", integer, "\1\0\0\0\0\0\0\0"sv}, {"s", string, "é"}, {"b", boolean, "\1"}}),
          plain_buffer_of({{"k", blob, "\xFF"}, {"r", real, "AAAAAAAA"}})};
}

void read_stream_load_reply(Input input) {
  const http::Reply reply{.status = 100 * static_cast<int>(input.choice(6)), .body = input.text()};
  const streamload::Verdict verdict = streamload::read_verdict(reply);
  require(verdict.error.has_value() == (verdict.status == streamload::Verdict::Status::failed), "a failure says why");
  require(is_utf8(streamload::first_reason(input.rest(), '\1')), "a reason is text");
  perhaps([&] { streamload::read_label_state(reply); });
}

void read_table_definition(Input input) {
  streamload::Description description{.table = {.fields = {{.name = "id"}, {.name = "a`b"}}}};
  description.complete_from(input.rest());
  const Table table = std::move(description).finish();
  for (const std::string& column : table.key)
    require(find_field(table.fields, column).has_value(), "a key has columns");
}

void read_embeddings(Input input) {
  for (const std::string& vector : transforms::read_embeddings(input.text(), 2))
    require(!vector.empty() && vector.size() % sizeof(float) == 0, "each text has its floats");
}

}  // namespace

Targets service_targets() {
  return {
      {"milvus_type", read_milvus_type, {"Array<VarChar(20)>(64)", "FLOAT_VECTOR(768)", "Int64"}},
      {"milvus_reply", read_milvus_reply, milvus_replies()},
      {"milvus_dynamic_fields", read_dynamic_fields, {"1\n{\"a\":1,\"b\":[2]}", "8\n{\"a\":\"\\\\x00\"}", "7\n{}"}},
      {"plain_buffer", read_plain_buffer, plain_buffers()},
      {"stream_load_reply",
       read_stream_load_reply,
       {"2\n"
        R"({"Status":"Fail","Message":"too many filtered rows","NumberLoadedRows":1,"NumberFilteredRows":2,)"
        R"("NumberUnselectedRows":3,"ErrorURL":"u","ExistingJobStatus":"FINISHED"})",
        "2\n{\"state\":\"VISIBLE\",\"msg\":\"\"}", "4\nReason: a\1b\nReason: c"}},
      {"stream_load_table",
       read_table_definition,
       {"CREATE TABLE `t` (\n  `id` bigint NOT NULL AUTO_INCREMENT COMMENT \"\",\n  `a``b` int AS (id) DEFAULT '1'\n"
        ") ENGINE=OLAP\nPRIMARY KEY(`id`)\n"}},
      {"embedding_reply",
       read_embeddings,
       {R"({"data":[{"index":1,"embedding":[0.5,1e38]},{"index":0,"embedding":[-1,2]}]})"}},
  };
}

}  // namespace penstock::fuzz
