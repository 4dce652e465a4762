#pragma once

#include <string>

#include "connectors/files/file_set.h"

namespace penstock::files {

// How one CSV file is laid out.
struct CsvLayout {
  std::string delimiter;
  size_t skipped_lines = 0;
  bool has_header = true;
  bool skips_empty_rows = false;  // below the header
  Names columns;                  // a name is empty where the header has none; there are no columns in an empty file
};

// Works the layout out from the options and the first rows. Throws where these can be read in more than one way.
CsvLayout find_layout(FileSet& files, size_t index);

}  // namespace penstock::files
