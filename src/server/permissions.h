#pragma once

#include <string>

#include "server/platform.h"

// Who may do what on a data source. A need is {source_id, source, environment, permissions}.
namespace penstock::server {

struct Account {
  Json user_id;     // null for a production account
  Json project_id;  // of that account
};

const Json& all_permissions();
Json held_permissions(Platform& platform, const Account& account, const Json& source_id,
                      const std::string& environment);

void grant_all_to_project(Platform& platform, const Json& source_id, const Json& project_id, const Json& by_user);

// What is left of `needs` after the account's permissions, each with its `holder`.
Json unmet_needs(Platform& platform, const Account& account, const Json& needs);
void require_needs(Platform& platform, const Account& account, const Json& needs);

}  // namespace penstock::server
