#include <algorithm>

#include "core/strings.h"
#include "pipeline/format.h"
#include "pipeline/step_type.h"
#include "pipeline/url.h"
#include "pipeline/url_options.h"
#include "server/api/descriptions.h"
#include "server/mapping_types.h"
#include "server/sources.h"

namespace penstock::server {
namespace {

Json options_json(const std::vector<Option>& options);

Json shape_json(const Shape& shape) {
  constexpr const char* kForms[] = {"any",    "text", "integer", "boolean", "amount",
                                    "choice", "list", "map",     "group",   "either"};
  Json json = {{"form", kForms[static_cast<size_t>(shape.form)]}, {"label", shape.label}}, parts;
  if (shape.form == Shape::Form::choice) json.set("choices", shape.choices);
  if (shape.form == Shape::Form::integer) json.set("min", shape.min).set("max", shape.max);
  if (shape.form == Shape::Form::group) json.set("options", options_json(shape.options));
  for (const Shape& part : shape.parts) parts.push(shape_json(part));
  return parts.empty() ? json : json.set("parts", parts);
}

std::string_view picker_of(const Shape& shape) {
  return !shape.picker.empty() || shape.parts.empty() ? shape.picker : picker_of(shape.parts.front());
}

// A word is a system, or a group of them.
Names systems_named(std::string_view list) {
  Names systems;
  for (const std::string_view word : split(list, ' ')) {
    if (word != "database" && word != "sql" && word != "tables") systems.emplace_back(word);
    for (const Dialect& dialect : dialects()) {
      if (word == "database" || (word == "sql" && dialect.takes_sql()) ||
          (word == "tables" && dialect.protocol != Protocol::milvus))
        systems.emplace_back(dialect.system);
    }
  }
  return systems;
}

Json options_json(const std::vector<Option>& options) {
  Json list = Json::array();
  for (const Option& option : options) {
    Json json = {{"name", option.name},
                 {"description", option.description},
                 {"required", option.notes.required},
                 {"example", option.notes.example},
                 {"default", option.default_value},
                 {"otherwise", option.notes.otherwise},
                 {"advanced", option.notes.advanced},
                 {"shape", shape_json(option.shape)}};
    if (!option.notes.systems.empty()) json.set("systems", systems_named(option.notes.systems));
    // "source:key" picks among the sources of one system, in place of what a file would hold there.
    const auto picker = split(picker_of(option.shape), ':');
    if (!picker.empty() && !picker.front().empty()) json.set("picker", picker.front());
    if (picker.size() > 1) json.merge({{"systems", systems_named(picker.back())}, {"example", ""}});
    list.push(json);
  }
  return list;
}

Json system_json(const std::string& system, std::string_view title, const Dialect* dialect) {
  const bool is_database = dialect != nullptr, has_address = kind_of(system) == "database";
  Names options = has_address ? url_option_names(*dialect) : Names();
  std::erase_if(options, [](const std::string& name) { return name.starts_with("ssl") && name != "sslmode"; });
  return {{"system", system},
          {"title", title},
          {"quote", is_database ? syntax_of(*dialect).name("").substr(0, 1) : ""},
          {"kind", kind_of(system)},
          {"default_port", is_database ? dialect->default_port : 0},
          {"input", is_database},
          {"output", is_database},
          {"stream_input", is_database && dialect->has_log},
          {"options", options}};
}

}  // namespace

Json catalog() {
  Json systems, steps;
  for (const Dialect& dialect : dialects())
    systems.push(system_json(std::string(dialect.system), dialect.title, &dialect));
  systems.push(system_json("key", "Key", nullptr)).push(system_json("embedding", "Embedding service", nullptr));
  for (const auto& [role, options, read] : step_types()) {
    steps.push({{"type", role.name},
                {"description", role.description},
                {"min_inputs", role.min_inputs},
                {"max_inputs", role.max_inputs},
                {"yields_rows", role.yields_rows},
                {"exits", role.name == "route" ? Names({"true", "false"}) : Names()},
                {"options", options_json(options)}});
  }
  const Shape& settings = std::ranges::find(pipeline_format().shape.options, "settings", &Option::name)->shape;
  return {{"systems", systems},
          {"steps", steps},
          {"settings", options_json(settings.options)},
          {"map_types", mapping_types()}};
}

}  // namespace penstock::server
