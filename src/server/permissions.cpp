#include "server/permissions.h"

#include <fmt/format.h>
#include <algorithm>

#include "core/strings.h"
#include "pipeline/mistakes.h"

namespace penstock::server {

const Json& all_permissions() {
  static const Json kAll = Names{"read", "write", "execute"};
  return kAll;
}

Json held_permissions(Platform& platform, const Account& account, const Json& source_id,
                      const std::string& environment) {
  const bool is_user = !account.user_id.is_null();
  if (is_user) {
    const Json user = platform.store.row(
        "SELECT disabled, admin OR owner_id IS users.id AS owns FROM users, sources "
        "WHERE users.id = ? AND sources.id = ?",
        {account.user_id, source_id});
    if (user["disabled"].flag()) return Json::array();
    if (user["owns"].flag()) return all_permissions();
  }
  const Json grants = platform.store.rows(
      fmt::format("SELECT permissions FROM grants WHERE source_id = ? AND status = 'active' AND environment = ? "
                  "AND {} = ? AND (expires_at IS NULL OR expires_at > ?)",
                  is_user ? "user_id" : "project_id"),
      {source_id, environment, account.user_id.otherwise(account.project_id), platform.now()});
  Json held = all_permissions();
  std::erase_if(held.items(), [&grants](const Json& permission) {
    return std::ranges::none_of(grants.items(),
                                [&](const Json& grant) { return grant["permissions"].contains(permission); });
  });
  return held;
}

void grant_all_to_project(Platform& platform, const Json& source_id, const Json& project_id, const Json& by_user) {
  platform.store.insert("grants", {{"source_id", source_id},
                                   {"environment", "prod"},
                                   {"project_id", project_id},
                                   {"permissions", all_permissions()},
                                   {"status", "active"},
                                   {"requested_by", by_user},
                                   {"created_at", platform.now()}});
  platform.audit({"grant.approve", platform.store.value("SELECT name FROM sources WHERE id = ?", {source_id}).text(),
                  "read, write, execute in prod for the production account", by_user, project_id});
}

Json unmet_needs(Platform& platform, const Account& account, const Json& needs) {
  Json unmet = Json::array();
  for (Json need : needs.items()) {
    const Json held = held_permissions(platform, account, need["source_id"], need["environment"].text());
    Json lacking = need["permissions"];
    std::erase_if(lacking.items(), [&held](const Json& permission) { return held.contains(permission); });
    if (lacking.empty()) continue;
    unmet.push(need.set("permissions", lacking).set("holder", account.user_id.is_null() ? "project" : "user"));
  }
  return unmet;
}

void require_needs(Platform& platform, const Account& account, const Json& needs) {
  const Json unmet = unmet_needs(platform, account, needs);
  if (unmet.empty()) return;
  const std::string lacking = join_each(unmet.items(), "; ", [](const Json& need) {
    return fmt::format("{} on {} ({})", join_each(need["permissions"].items(), ", ", std::mem_fn(&Json::text)),
                       shown(need["source"].text()), need["environment"].text());
  });
  throw refusal(403, fmt::format("{} no permission to {}",
                                 account.user_id.is_null() ? "the production account has" : "the user has", lacking))
      .with("hint", "request it from the data source's owner")
      .with("needs", unmet);
}

}  // namespace penstock::server
