// Settings, the audit log, and the server's descriptions of itself.
#include "server/api/descriptions.h"
#include "server/api/route.h"

namespace penstock::server {
namespace {

Json get_settings(Call& call) { return call.store.row("SELECT * FROM settings"); }

Json change_settings(Call& call) {
  const Json old = get_settings(call);
  call.store.update("settings", 1,
                    {{"max_concurrent_runs", call.within("max_concurrent_runs", 1, 1000, old["max_concurrent_runs"])},
                     {"keep_run_days", call.within("keep_run_days", 1, 36'500, old["keep_run_days"])}});
  call.audit("settings", "settings", call.given.dump());
  return get_settings(call);
}

Json list_audit(Call& call) {
  return call.page("*", "audit",
                   Where()
                       .add("project_id = ?", call.project["id"].otherwise(call["project_id"]))
                       .add("action = ? OR instr(action, ? || '.') = 1", call["action"])
                       .add("user = ?", call["user"]),
                   "id DESC");
}

}  // namespace

Routes installation_routes() {
  using enum Access;
  const std::string audit_filter = "action:string user:string" + kPaging;
  return {
      {"GET", "/openapi.json", anyone, [](Call& /*call*/) { return openapi(); }, "This description"},
      {"GET", "/catalog", user, [](Call& /*call*/) { return catalog(); }, "The systems, and the options of each step"},
      {"GET", "/settings", admin, get_settings, "The installation's settings"},
      {"PATCH", "/settings", admin, change_settings, "Change them",
       "max_concurrent_runs:integer keep_run_days:integer"},
      {"GET", "/audit", admin, list_audit, "The audit log, newest first", audit_filter + " project_id:integer"},
      {"GET", "/projects/{project}/audit", manage, list_audit, "A project's part of the audit log", audit_filter}};
}

}  // namespace penstock::server
