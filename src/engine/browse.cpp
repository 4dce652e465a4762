// Looking at tables and rows without moving them.
#include "connectors/registry.h"
#include "core/value_text.h"
#include "engine/engine.h"
#include "engine/graph.h"
#include "engine/pump.h"
#include "pipeline/table_expression.h"

namespace penstock {

std::vector<Table> list_tables(const Endpoint& endpoint, const std::string& expression, const RunOptions& options) {
  const Pipeline none;
  Progress progress;
  Run run(none, options, progress);
  const Attempt attempt(run);
  const auto source = open_source(endpoint, attempt.context);
  return describe_in_order(*source, match_tables(expression, *source));
}

Sample preview_step(const Pipeline& pipeline, const std::string& step, size_t rows, const RunOptions& options) {
  constexpr size_t kFaultsShown = 5;
  Progress progress;
  Run run(pipeline, options, progress);
  run.rejects.divert([&, shown = size_t{0}](const Error& fault, bool /*is_first_of_row*/) mutable {
    if (++shown <= kFaultsShown) run.notice(std::string("a bad row is left out: ") + fault.what());
  });
  Attempt attempt(run);
  Graph graph(attempt, false);
  const Step& chosen = pipeline.step(step);
  const Feed feed = graph.feed_of(std::holds_alternative<OutputStep>(chosen.options) ? chosen.from.front() : step);
  Sample sample{.fields = feed.shape.fields};
  const Pump pump{.consume =
                      [&](size_t /*lane*/, const Part& /*part*/, Batch& batch) {
                        for (size_t row = 0; row < batch.rows && sample.rows.size() < rows; ++row) {
                          auto& values = sample.rows.emplace_back(sample.fields.size());
                          for (size_t i = 0; i < values.size(); ++i) {
                            const Type& type = sample.fields[i].type;
                            if (!batch.columns[i].is_null(row)) values[i] = file_text(type, batch.columns[i], row);
                          }
                        }
                      },
                  .has_enough = [&] { return sample.rows.size() >= rows; }};
  pump.run(attempt, whole_parts(feed));
  return sample;
}

}  // namespace penstock
