#include "engine/table_feeds.h"

#include <fmt/format.h>

#include "transforms/shapes.h"

namespace penstock {

std::vector<TableFeed> table_feeds(Graph& graph, const Step& output_step, const std::string& space) {
  const auto& output = std::get<OutputStep>(output_step.options);
  const std::string& from = output_step.from.front();
  if (output.table || !output.file.path.empty())
    return {{.table = {space, output.table ? output.table->name : output.file.path}, .feed = graph.feed_of(from)}};
  std::vector<TableFeed> feeds;
  std::map<std::string, TableName> sources;
  for (Feed& feed : graph.feeds_by_table(from)) {
    const TableName source = feed.shape.name;
    if (source.name.empty())
      throw Error(ErrorKind::invalid, "these rows come from no table whose name the target could take")
          .hint("set `table`");
    if (const auto [other, is_new] = sources.emplace(source.name, source); !is_new) {
      throw Error(ErrorKind::invalid,
                  fmt::format("{} and {} would both go to {}", other->second.display(), source.display(), source.name))
          .hint("name the target table to union them, or copy one database at a time");
    }
    feeds.push_back({.table = {space, source.name}, .feed = std::move(feed)});
  }
  return feeds;
}

Table history_shape(const Table& input) {
  Table shape{.name = input.name,
              .fields = {{.name = "_change_id", .type = Type::integer(64), .nullable = false},
                         {.name = "_change", .type = Type::text(13), .nullable = false},
                         {.name = "_changed_at", .type = Type::of(Kind::instant), .nullable = false}},
              .key = {"_change_id"}};
  for (const Field& field : input.fields) shape.fields.emplace_back(field).nullable = true;
  transforms::require_distinct_names(shape.fields);
  return shape;
}

std::string target_space(Sink& sink, const OutputStep& output) {
  std::string space = output.table && !output.table->space.empty() ? output.table->space : sink.default_space();
  if (space.empty() && output.endpoint)
    throw Error(ErrorKind::invalid, "the connection names no database")
        .hint("add one to the URL, or to the table's name");
  return space;
}

}  // namespace penstock
