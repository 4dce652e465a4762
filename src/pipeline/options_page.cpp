#include <algorithm>

#include "core/strings.h"
#include "pipeline/format.h"
#include "pipeline/reference.h"
#include "pipeline/step_type.h"

namespace penstock {
namespace {

using Form = Shape::Form;

std::string code(std::string_view text) { return text.empty() ? "" : "`" + std::string(text) + "`"; }

std::string label_of(const Shape& shape) {
  if (shape.form == Form::integer && shape.min == shape.max) return code(std::to_string(shape.min));
  if (!shape.label.empty()) return shape.label;
  if (shape.form == Form::choice) return join_each(shape.choices, ", ", code);
  if (shape.form == Form::either) return join_each(shape.parts, " or ", label_of);
  if (shape.form == Form::group) return "map";
  return (shape.form == Form::list ? "list of (" : "map of (") + label_of(shape.parts.front()) + ")";
}

class Page {
 public:
  void section(const std::string& title, std::string_view description, const std::vector<Option>& options) {
    text_ += "\n## " + title + "\n\n" + (description.empty() ? "" : std::string(description) + "\n\n");
    text_ += "| Key | Value | Default | Meaning | Example |\n|---|---|---|---|---|\n";
    for (const Option& option : options) {
      const std::string otherwise = option.notes.required ? "required" : std::string(option.notes.otherwise);
      text_ += "| " +
               join({code(option.name), label_of(option.shape), code(option.default_value) + otherwise,
                     std::string(option.description), code(option.notes.example)},
                    " | ") +
               " |\n";
    }
    for (const Option& option : options) {
      if (option.name != "steps") nested_sections(option.name, option.shape, false);
    }
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void nested_sections(const std::string& name, const Shape& shape, bool is_entry) {
    if (shape.form == Form::group && !std::ranges::contains(described_, name)) {
      described_.push_back(name);
      section((is_entry ? "An entry of " : "") + code(name), "", shape.options);
    }
    for (const Shape& part : shape.parts) nested_sections(name, part, is_entry || shape.form != Form::either);
  }

  std::string text_ =
      "# Options\n\nEvery key of a [pipeline file](pipeline.md). `penstock schema --markdown` generates this page.\n";
  Names described_;
};

}  // namespace

std::string options_page() {
  Page page;
  page.section("The pipeline", "", pipeline_format().shape.options);
  for (const StepType& type : step_types())
    page.section("Step type " + code(type.role.name), type.role.description, type.options);
  return page.text();
}

}  // namespace penstock
