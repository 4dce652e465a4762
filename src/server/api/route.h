#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/types.h"
#include "server/api/http.h"
#include "server/api/login_guard.h"
#include "server/permissions.h"

// A route is declared once. The router enforces what it says, and openapi.json is written from it.
namespace penstock::server {

inline constexpr std::string_view kApiRoot = "/api/v1";

enum class Access : uint8_t {
  anyone,
  user,
  builder,       // a developer or an administrator of some project
  admin,         // of the installation
  source_owner,  // of {source}
  // The rest are roles in the project of {project}, {pipeline} or {run}. Its administrator has them all.
  view,
  develop,
  operate,
  run,       // in Dev-Prod, a developer in dev and an operator in prod; in a Basic project, either
  run_prod,  // the same, in prod
  manage,
};

// A request that has been let through.
struct Call {
  Platform& platform;
  LoginGuard& guard;
  const Request& request;
  Response& response;  // a handler that gives it a type answers with it, and not with its result
  Store& store = platform.store;

  Json path;                            // the values of the placeholders
  Json given;                           // the members of the query and the body, of their declared types
  Json user;                            // with the `token_id` that it came with
  Json project, pipeline, run, source;  // the rows that the path leads to; the project has the user's `role`
  std::string environment;

  const Json& operator[](std::string_view name) const { return given[name]; }
  [[nodiscard]] Account account() const { return {.user_id = user["id"]}; }
  // Whose grants count for a run that the user starts there.
  [[nodiscard]] Account running_account(const std::string& in_environment) const;
  [[nodiscard]] bool is_dev_prod() const { return project["mode"] == "dev_prod"; }
  [[nodiscard]] std::string name() const;                                   // the member `name`, checked
  [[nodiscard]] Json only(std::initializer_list<const char*> names) const;  // those that are given, and not null
  [[nodiscard]] Json within(const char* name, int64_t low, int64_t high, const Json& otherwise = {}) const;

  void audit(const std::string& action, const Json& subject, const std::string& detail = {}) const;
  // {items, total}, by `limit` and `offset`.
  [[nodiscard]] Json page(const std::string& columns, const std::string& table, const Where& where,
                          const std::string& order) const;
};

struct Route {
  // A `change` runs in one transaction. What may take long must not, and a `stream` reads its own body.
  enum class Work : uint8_t { change, slow, stream };

  std::string_view method, path;
  Access access;
  Json (*handle)(Call&);
  std::string_view summary;
  // Members, separated by spaces: "name:string! mode:basic|dev_prod". A `!` marks one that is required. They are in
  // the query of a GET, a DELETE or a stream, and otherwise in the body.
  std::string members;
  Work work = Work::change;

  [[nodiscard]] bool has_json_body() const { return method != "GET" && method != "DELETE" && work != Work::stream; }
};

struct Member {
  std::string name, type;
  Names choices;
  bool required = false;
};
std::vector<Member> members_of(const Route& route);

inline const std::string kEnvironment = " environment:dev|prod", kPaging = " limit:integer offset:integer",
                         kDraft = " document:object text:string";

using Routes = std::vector<Route>;
const Routes& all_routes();
Routes account_routes();
Routes installation_routes();
Routes project_routes();
Routes upload_routes();
Routes source_routes();
Routes grant_routes();
Routes pipeline_routes();
Routes version_routes();
Routes draft_routes();
Routes run_routes();
Routes schedule_routes();

Json whole_list(Json items);
// The user's role in a project; null for a stranger.
Json role_in(Store& store, const Json& user, const Json& project_id);

}  // namespace penstock::server
