#include "server/api/access.h"

namespace penstock::server {
namespace {

void find_rows(Call& call) {
  Store& store = call.store;
  const Json& path = call.path;
  if (path.has("source")) {
    call.source = store.row("SELECT * FROM sources WHERE id = ?", {path["source"]});
    if (call.source.is_null()) throw not_found("data source");
  }
  if (!path.has("project") && !path.has("pipeline") && !path.has("run")) return;
  if (path.has("run")) call.run = store.row("SELECT * FROM runs WHERE id = ?", {path["run"]});
  if (!path.has("project"))
    call.pipeline =
        store.row("SELECT * FROM pipelines WHERE id = ?", {path["pipeline"].otherwise(call.run["pipeline_id"])});
  const Json id = path["project"].otherwise(call.pipeline["project_id"]);
  const Json role = role_in(store, call.user, id);
  if (role.is_null()) throw not_found(path.names().front());
  call.project = store.row("SELECT id, name, mode, created_at FROM projects WHERE id = ?", {id}).set("role", role);
}

}  // namespace

bool has_access(const Call& call, Access access) {
  const Json& role = call.project["role"];
  if (call.user["admin"].flag() || role == "administrator") return access != Access::admin || call.user["admin"].flag();
  switch (access) {
    case Access::anyone:
    case Access::user:
    case Access::view:
      return true;
    case Access::builder:
      return call.store
          .value("SELECT 1 FROM members WHERE user_id = ? AND role IN ('administrator', 'developer')",
                 {call.user["id"]})
          .flag();
    case Access::source_owner:
      return call.source["owner_id"] == call.user["id"];
    case Access::develop:
      return role == "developer";
    case Access::operate:
      return role == "operator";
    case Access::run:
    case Access::run_prod:
      if (!call.is_dev_prod()) return role != "viewer";
      return role == (call.environment == "dev" ? "developer" : "operator");
    case Access::admin:
    case Access::manage:
      break;
  }
  return false;
}

void authorize(Call& call, Access access, const Json& environment) {
  find_rows(call);
  const Json usual = call.is_dev_prod() && access != Access::run_prod ? "dev" : "prod";
  call.environment = call.run["environment"].otherwise(environment.otherwise(usual)).text();
  if (!has_access(call, access)) throw refusal(403, std::string("this is for ") + describe(access));
  if (call.environment == "dev" && call.project["mode"] == "basic")
    throw invalid("environment", "a Basic project has no development environment");
}

const char* describe(Access access) {
  constexpr const char* kWho[] = {"anyone",
                                  "any user",
                                  "a developer or an administrator of some project",
                                  "an administrator of the installation",
                                  "the data source's owner",
                                  "any member of the project",
                                  "a developer of the project",
                                  "an operator of the project",
                                  "a developer or an operator: in Dev-Prod, a developer in dev and an operator in prod",
                                  "an operator of the project, or a developer of a Basic one",
                                  "an administrator of the project"};
  return kWho[static_cast<size_t>(access)];
}

}  // namespace penstock::server
