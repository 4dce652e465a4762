#include "engine/file_twin.h"

#include "connectors/files/file_set.h"
#include "engine/output.h"

namespace penstock {
namespace {

Table written_shape(const Pipeline& pipeline, const Step& step, const RunOptions& options) {
  Progress progress;
  Run run(pipeline, options, progress);
  Attempt attempt(run);
  Graph graph(attempt, false);
  OutputState state;
  Output output(attempt, graph, step, state);
  const Load& load = output.loads().front();
  Table shape = load.binding().plan.table;
  if (load.feed().key_is_per_table) shape.key.clear();
  return shape;
}

}  // namespace

InputStep reading_back(const FileOutputOptions& file) {
  InputStep input{.path = file.path, .file = {.format = files::format_of(file.format, file.path)}};
  if (input.file.format == FileFormat::parquet) return input;
  input.file.guess_types = false;
  if (input.file.format != FileFormat::csv) return input;
  input.file.encoding = file.encoding;
  input.file.delimiter = file.delimiter;
  if (file.delimiter.empty()) input.file.delimiter = files::format_extension(file.path) == ".tsv" ? "\t" : ",";
  if (!file.quotes) input.file.quote = "none";
  input.file.header = file.header;
  input.file.skip_empty_rows = false;
  return input;
}

FileTwin::FileTwin(const Pipeline& pipeline, const Step& output, const RunOptions& options) {
  const FileOutputOptions& file = std::get<OutputStep>(output.options).file;
  Pipeline writing = pipeline;
  std::erase_if(writing.steps, [](const Step& step) { return std::holds_alternative<OutputStep>(step.options); });
  FileOutputOptions& twin = std::get<OutputStep>(writing.steps.emplace_back(output).options).file;
  twin.path = folder_.path() / std::filesystem::path(file.path).filename();

  const RunOptions apart = {
      .home = folder_.path(), .stop = options.stop, .notice = options.notice, .rejects = folder_.path() / ".rejects"};
  const Table shape = written_shape(writing, writing.steps.back(), apart);
  Progress progress;
  run_pipeline(writing, apart, progress);

  InputStep input = reading_back(twin);
  if (input.file.format != FileFormat::parquet) {
    for (const Field& field : shape.fields) input.fields.push_back({.name = field.name, .type = Type::text()});
  }
  const std::string input_name = output.name + "_again";
  comparison_ = {
      .name = pipeline.name,
      .settings = pipeline.settings,
      .steps = {{.name = input_name, .options = std::move(input)},
                {.name = output.name, .from = {input_name}, .options = OutputStep{.file = file, .key = shape.key}}}};
}

}  // namespace penstock
