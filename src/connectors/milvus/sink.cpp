#include <fmt/format.h>
#include <algorithm>

#include "connectors/milvus/catalog.h"
#include "connectors/milvus/connector.h"
#include "connectors/milvus/design.h"
#include "connectors/milvus/query.h"
#include "connectors/milvus/writers.h"
#include "connectors/services/noting_sink.h"
#include "core/strings.h"
#include "core/value_text.h"

namespace penstock::milvus {
namespace {

Batch parse_keys(const Field& key, const std::vector<Names>& values) {
  Batch keys;
  keys.reset({key}, {.rows = values.size()});
  for (const Names& value : values)
    parser_for(key.type.kind)(key.type, value.front(), keys.columns.front(), keys.rows++);
  return keys;
}

class MilvusSink : public WithCatalog<NotingSink> {
 public:
  using WithCatalog::WithCatalog;

  // A bad row is found before its request is sent, and mark() and undo() let the rows around it be sent again.
  [[nodiscard]] Traits traits() const override {
    return {.batch = kDefaultBatch,
            .many_sessions = false,
            .staged_create = false,
            .transactions = false,
            .replaces = false,
            .batches_itself = true};
  }

  void check_privileges(const WritePlan& plan, WriteMode /*mode*/, bool exists) override {
    if (!exists) return;
    const Collection collection = require_collection(connection_, plan.table.name);
    for (const Field& field : plan.fields) {
      if (const FieldSchema* known = collection.find(field.name)) require_supported(*known);
    }
    lacks_partition(collection, choose_partition(connection_, endpoint_, collection));
  }

  std::optional<Table> foresee(const Table& model, const CreateOptions& options) override {
    return design_collection(model, options, version_).collection.to_table(version_);
  }

  void create(const Table& model, const CreateOptions& options,
              const std::optional<TableName>& /*staged_as*/) override {
    using Fields = proto::CreateCollectionRequest;
    const Design design = design_collection(model, options, version_);
    Request request = about<Fields>(model.name);
    request.nested(Fields::schema, [&] { design.collection.write_schema(request); });
    request.number(Fields::shards_num, design.shards)
        .number(Fields::consistency_level, proto::ConsistencyLevel::Bounded)
        .properties(Fields::properties, design.properties);
    connection_.call(Service::CreateCollection, model.name.space, request);
    try {
      make_searchable(design);
    } catch (const Error& error) {
      if (is_refusal(error)) drop(model.name);  // or the next run would fill it as it is
      throw;
    }
    is_loaded(connection_, model.name);
  }

  void drop(const TableName& table) override {
    if (!find_collection(connection_, table)) return;
    Request request = about<proto::DropCollectionRequest>(table);
    connection_.call(Service::DropCollection, table.space, request);
  }

  [[nodiscard]] int64_t rows_stored() const override { return tally_.rows_stored; }

  std::unique_ptr<Writer> open_writer(const WritePlan& plan) override {
    std::shared_ptr<Delivery>& delivery = deliveries_[plan.table.name];
    if (!resumes_writing()) {
      Collection collection = require_collection(connection_, plan.table.name);
      std::string partition = open_partition(collection);
      if (!plan.upsert) open_notes("Milvus", collection.name, collection.id);
      delivery = std::make_shared<Delivery>(connection_, std::move(collection), std::move(partition), plan,
                                            notes_ ? &*notes_ : nullptr, tally_);
    }
    return make_writer(delivery, plan, lanes_);
  }

  std::unique_ptr<Writer> open_remover(const WritePlan& plan) override {
    Collection collection = require_collection(connection_, plan.table.name);
    std::string partition = open_partition(collection);
    return make_remover(connection_, std::move(collection), std::move(partition), tally_);
  }

  void remove(const Table& table, const Schema& key, const std::vector<Names>& values) override {
    open_remover({.table = table})->write(parse_keys(key.front(), values), 0, values.size());
  }

  std::optional<bool> contains(const TableName& table, const Schema& fields, const Names& values) override {
    const Collection collection = require_collection(connection_, table);
    const bool loaded = is_loaded(connection_, table);
    if (fields.empty()) return !is_empty(connection_, collection, loaded);
    if (!loaded || fields.front().name != collection.key().name) return std::nullopt;
    const std::string expression = key_in(collection, parse_keys(fields.front(), {values}).columns.front(), 0, 1);
    return run_query(connection_, collection, {.expression = expression, .fields = {&collection.key()}}).rows.rows > 0;
  }

 private:
  void make_searchable(const Design& design) {
    const TableName& name = design.collection.name;
    open_partition(design.collection);
    for (const Index& index : design.indexes) {
      using Fields = proto::CreateIndexRequest;
      Request request = about<Fields>(name);
      request.bytes(Fields::field_name, index.field).bytes(Fields::index_name, index.field);
      connection_.call(Service::CreateIndex, name.space, request.properties(Fields::extra_params, index.parameters));
    }
    Request request = about<proto::LoadCollectionRequest>(name);
    connection_.call(Service::LoadCollection, name.space, request);
  }

  // Throws if it does, and the step has no `create`.
  bool lacks_partition(const Collection& collection, const std::string& partition) {
    if (partition.empty()) return false;
    const Names partitions = milvus::list_partitions(connection_, collection.name);
    if (std::ranges::contains(partitions, partition)) return false;
    if (endpoint_.options.contains("create_partition")) return true;
    throw Error(ErrorKind::failed, "the collection has no partition " + partition)
        .hint("set `create: true` to have it made");
  }

  std::string open_partition(const Collection& collection) {
    std::string partition = choose_partition(connection_, endpoint_, collection);
    if (!lacks_partition(collection, partition)) return partition;
    Request request = about<proto::CreatePartitionRequest>(collection.name);
    request.bytes(proto::CreatePartitionRequest::partition_name, partition);
    connection_.call(Service::CreatePartition, collection.name.space, request);
    return partition;
  }

  Tally tally_;
  Lanes lanes_{.endpoint = endpoint_, .context = context_};
  std::map<TableName, std::shared_ptr<Delivery>> deliveries_;
};

}  // namespace

std::unique_ptr<Sink> open_sink(const Endpoint& endpoint, const SessionContext& context) {
  return std::make_unique<MilvusSink>(endpoint, context);
}

std::string definition(const Table& model, const CreateOptions& options) {
  return design_collection(model, options, {INT64_MAX, 0}).text();
}

}  // namespace penstock::milvus
