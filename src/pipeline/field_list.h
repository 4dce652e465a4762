#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/pipeline.h"

// Field lists as they are pasted from other tools: JSON, TEXT (delimited rows) or DDL (a CREATE TABLE statement).
namespace penstock {

// An entry as it is written.
struct ListedField {
  std::optional<size_t> index;
  std::string name, type, map_type, comment;
  bool is_key = false;
};

enum class FieldListForm : uint8_t { json, text, ddl };

// Text that is copied from a web page has no-break and full-width spaces.
std::string with_plain_spaces(std::string_view text);
// Drops a leading "// Example:" comment, even one that shares its line with the list.
std::string_view without_heading(std::string_view text);
FieldListForm form_of(std::string_view text);

std::vector<ListedField> parse_text_fields(std::string_view text);
std::vector<ListedField> parse_ddl_fields(std::string_view text);

// Orders the entries by index and resolves their types. Throws if there are none, or a name repeats.
std::vector<FieldSpec> to_field_specs(std::vector<ListedField> listed);

}  // namespace penstock
