#pragma once

#include <map>
#include <string_view>

namespace penstock::server {

// The built editor under "editor/", and the examples under "examples/". embed_files.cmake writes the definition.
const std::map<std::string_view, std::string_view>& embedded_files();

}  // namespace penstock::server
