#include "stream/definition.h"

#include <fmt/format.h>

#include "core/strings.h"
#include "engine/job.h"

namespace penstock::stream {
namespace {

std::string names_in(const std::vector<FieldSpec>& fields) {
  return join_each(fields, ",", [](const FieldSpec& field) { return field.name; });
}

}  // namespace

std::filesystem::path state_folder(const Pipeline& pipeline, const std::filesystem::path& home) {
  return home / "streams" / digest(pipeline.name);
}

std::string new_stream_id(const Pipeline& pipeline) {
  Names facts = {pipeline.name};
  for (const Step& step : pipeline.steps) {
    const auto* output = std::get_if<OutputStep>(&step.options);
    if (output == nullptr) continue;
    facts.push_back(output->endpoint ? output->endpoint->display() + output->endpoint->option("schema")
                                     : output->file.path);
    facts.push_back(output->table.value_or(TableName()).display());
  }
  return identify(pipeline, facts);
}

std::string definition_of(const Pipeline& pipeline) {
  Pipeline movable = pipeline;
  Names rows = {keys_digest(pipeline)}, first_copy;
  for (Step& step : movable.steps) {
    rows.push_back(step.name);
    if (auto* input = std::get_if<InputStep>(&step.options)) {
      input->table.clear();
      if (input->endpoint) input->endpoint->host.clear();
      rows.append_range(Names{names_in(input->fields), input->source_table_field,
                              input->start == kStartWithSnapshot ? "all" : "later"});
    } else if (const auto* join = std::get_if<JoinStep>(&step.options)) {
      rows.emplace_back(join->lookup ? "lookup" : "");
    } else if (const auto* output = std::get_if<OutputStep>(&step.options)) {
      rows.append_range(
          Names{job_id(movable, step), penstock::join(output->key), names_in(output->fields), output->file.path,
                fmt::format("{} {}", static_cast<int>(output->mapping.by), static_cast<int>(output->changes))});
      for (const auto& [to, from] : output->mapping.pairs) rows.append_range(Names{to, from});
      first_copy.push_back(std::to_string(static_cast<int>(output->mode)));
    }
  }
  return identify(pipeline, rows) + "/" + digest(join(first_copy));
}

}  // namespace penstock::stream
