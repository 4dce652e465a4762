#include "server/api/editor.h"

#include <map>

#include "server/api/embedded.h"
#include "server/refusal.h"

namespace penstock::server {
namespace {

namespace fs = std::filesystem;

bool find_file(const fs::path& folder, const std::string& path, Response& response) {
  static const std::map<std::string, std::string> kTypes = {{".html", "text/html; charset=utf-8"},
                                                            {".js", "text/javascript; charset=utf-8"},
                                                            {".css", "text/css; charset=utf-8"},
                                                            {".svg", "image/svg+xml"},
                                                            {".png", "image/png"},
                                                            {".woff2", "font/woff2"}};
  if (folder.empty()) {
    const auto found = embedded_files().find("editor" + path);
    if (found == embedded_files().end()) return false;
    response.body = found->second;
  } else {
    std::error_code absent;
    if (path.contains("/.") || !path.starts_with('/') || !fs::is_regular_file(folder.string() + path, absent))
      return false;
    response.file = folder.string() + path;
  }
  const auto type = kTypes.find(fs::path(path).extension());
  response.type = type == kTypes.end() ? "application/octet-stream" : type->second;
  return true;
}

}  // namespace

void serve_editor(const fs::path& folder, const std::string& path, Response& response) {
  const bool is_asset = path.starts_with("/assets/");  // its name changes with its content
  if (!find_file(folder, path, response) && (is_asset || !find_file(folder, "/index.html", response)))
    throw not_found("file of the editor");
  response.headers["Cache-Control"] = is_asset ? "public, max-age=31536000, immutable" : "no-cache";
}

}  // namespace penstock::server
