#pragma once

#include <filesystem>

#include "server/api/route.h"

namespace penstock::server {

inline constexpr std::string_view kSessionCookie = "penstock_session";

// Answers every request: it finds the route, the user and the project, and lets through what the route allows.
class Router {
 public:
  Router(Platform& platform, std::filesystem::path editor_folder)
      : platform_(platform), editor_folder_(std::move(editor_folder)) {}

  Response answer(const Request& request);

  LoginGuard guard;

 private:
  void dispatch(const Request& request, Response& response);

  Platform& platform_;
  std::filesystem::path editor_folder_;
};

}  // namespace penstock::server
