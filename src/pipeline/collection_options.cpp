#include "pipeline/collection_options.h"

#include "pipeline/mistakes.h"
#include "pipeline/values.h"

namespace penstock {
namespace {

using namespace values;

// An option that says where in the connection the rows are, and so becomes part of the step's endpoint.
template <typename Step, typename Set>
Option place_option(const char* key, std::string_view description, Notes notes, Set set) {
  const Value<std::string> value = picked(key, name());
  return {.name = key,
          .shape = value.shape,
          .description = description,
          .notes = notes,
          .read = [value, set](void* owner, const Node& node, Scope& scope) {
            std::string text = value.read(node, scope);
            if (Step& step = *static_cast<Step*>(owner); step.endpoint) set(step, *step.endpoint, std::move(text));
          }};
}

template <typename Step>
Option database_option() {
  return place_option<Step>(
      "database", "Milvus: the database of the collection.",
      {.example = "search", .otherwise = "the connection's", .systems = "milvus"},
      [](Step& /*step*/, Endpoint& endpoint, std::string name) { endpoint.database = std::move(name); });
}

}  // namespace

std::vector<Option> collection_input_options() {
  return {database_option<InputStep>(),
          option("collection", &InputStep::table, table_expression(), "Milvus: the collections to read, as in `table`.",
                 {.example = "articles", .systems = "milvus"}),
          place_option<InputStep>("partition", "Milvus: the one partition to read.",
                                  {.example = "ds=${bizdate}", .otherwise = "all", .systems = "milvus"},
                                  [](InputStep& /*step*/, Endpoint& endpoint, std::string name) {
                                    endpoint.options["partition"] = std::move(name);
                                  })};
}

std::vector<Option> collection_output_options() {
  return {database_option<OutputStep>(),
          option("collection", &OutputStep::table, table_name(), "Milvus: the collection that gets all the rows.",
                 {.example = "articles", .otherwise = "each source table's own name", .systems = "milvus"}),
          place_option<OutputStep>("partition", "Milvus: the [partition](connectors/milvus.md#partitions) to write to.",
                                   {.example = "ds=${bizdate}", .otherwise = "the default one", .systems = "milvus"},
                                   [](OutputStep& step, Endpoint& endpoint, std::string name) {
                                     endpoint.options["partition"] = std::move(name);
                                     if (step.create) endpoint.options["create_partition"] = "true";
                                   })};
}

void check_collection_options(const Node& step, Scope& scope) {
  if (scope.dialect == nullptr && step.find("path") == nullptr) return;
  const bool is_milvus = scope.dialect != nullptr && scope.dialect->protocol == Protocol::milvus;
  const auto refuse = [&](const Names& keys, const std::string& why) {
    for (const std::string& key : keys) {
      if (const Node* entry = step.find(key)) scope.report(entry->key_at, mistake(shown(key) + why));
    }
  };
  if (scope.dialect != nullptr && !scope.dialect->takes_sql())
    refuse({"query", "split_key", "before", "after"}, " does not apply to " + std::string(scope.dialect->title));
  if (!is_milvus) refuse({"database", "collection", "partition"}, " applies only to Milvus");
  if (const Node* entry = step.find("collection"); is_milvus && entry != nullptr && step.find("table") != nullptr)
    scope.report(entry->key_at, mistake("'collection' cannot be given together with 'table'"));
}

}  // namespace penstock
