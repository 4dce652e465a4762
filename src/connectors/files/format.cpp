#include "connectors/files/format.h"

#include <fmt/format.h>
#include <algorithm>

#include "core/strings.h"

namespace penstock::files {

const FileField* find_declared(const FileOptions& options, const std::string& column) {
  auto found = std::ranges::find(options.fields, column, &FileField::name);
  if (found == options.fields.end()) {
    found = std::ranges::find_if(options.fields,
                                 [&](const FileField& field) { return equals_ignoring_case(field.name, column); });
  }
  return found == options.fields.end() ? nullptr : &*found;
}

void require_same_columns(const Names& columns, const Names& first, const FileSet& files) {
  const auto require_within = [&](const Names& some, const Names& others, std::string_view complaint) {
    for (const std::string& name : some) {
      if (std::ranges::contains(others, name)) continue;
      throw Error(ErrorKind::failed, fmt::format("the column is {} {}", complaint, files.paths().front().string()))
          .column(name)
          .hint("all the files of one input must have the same columns");
    }
  };
  require_within(first, columns, "missing here, but is in");
  require_within(columns, first, "here, but not in");
}

}  // namespace penstock::files
