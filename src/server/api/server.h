#pragma once

#include <filesystem>
#include <functional>
#include <stop_token>
#include <string>

#include "server/api/http.h"

namespace penstock::server {

struct ServerOptions {
  std::filesystem::path home;
  Listening listening;
  std::filesystem::path editor;  // a folder to serve in place of the embedded editor
  bool with_demo = false;
};

// Serves until `stop` is requested. `say` gets the lines that tell the user where to go.
void serve(const ServerOptions& options, const std::function<void(const std::string&)>& say,
           const std::stop_token& stop);

}  // namespace penstock::server
