#pragma once

#include <filesystem>
#include <string>

#include "server/api/http.h"

namespace penstock::server {

// A file of the editor, from `folder` or, if that is empty, from inside the program. The editor has pages of its own,
// so any other path gets index.html.
void serve_editor(const std::filesystem::path& folder, const std::string& path, Response& response);

}  // namespace penstock::server
