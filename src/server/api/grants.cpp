// Permissions on data sources: asked for by a holder, and decided by the owner.
#include <fmt/format.h>
#include <algorithm>

#include "core/strings.h"
#include "server/api/route.h"
#include "server/cron.h"

namespace penstock::server {
namespace {

// As the user ?1, an administrator if ?2, sees them at the time ?3. Whoever works in a project acts for its account.
const std::string kGrants = R"sql((
  SELECT grants.id, source_id, sources.name AS source, environment, user_id, project_id,
    coalesce(users.name, projects.name) AS holder, permissions,
    iif(status = 'active' AND expires_at <= ?3, 'expired', status) AS status, expires_at, reason, requested_by,
    grants.created_at, renewal, ?2 OR owner_id IS ?1 AS "can_decide?",
    user_id IS ?1 OR (project_id IS NOT NULL AND (?2 OR project_id IN (
      SELECT project_id FROM members WHERE user_id = ?1 AND role <> 'viewer'))) AS "can_hold?"
  FROM grants JOIN sources ON sources.id = source_id LEFT JOIN users ON users.id = user_id
    LEFT JOIN projects ON projects.id = project_id))sql";

Where visible_to(const Call& call) {
  return {" WHERE (\"can_decide?\" OR \"can_hold?\")", {call.user["id"], call.user["admin"], call.platform.now()}};
}

Json grant_json(Call& call, const Json& id) {
  const Where where = visible_to(call).add("id = ?", id);
  Json grant = call.store.row("SELECT * FROM " + kGrants + where.sql, where.values);
  if (grant.is_null()) throw not_found("grant");
  return grant;
}

Json list_grants(Call& call) {
  Where where = visible_to(call).add("source_id = ?", call["source_id"]).add("status = ?", call["status"]);
  if (!call["scope"].is_null()) where.add(call["scope"] == "mine" ? "\"can_hold?\"" : "\"can_decide?\"");
  return call.page("*", kGrants, where, "id DESC");
}

Json record(Call& call, const std::string& action, const Json& id) {
  Json grant = grant_json(call, id);
  const std::string detail =
      fmt::format("{} in {} for {}{}", join_each(grant["permissions"].items(), ", ", std::mem_fn(&Json::text)),
                  grant["environment"].text(), grant["user_id"].is_null() ? "the production account of " : "",
                  grant["holder"].text());
  const Json expiry = grant["renewal"].otherwise(grant)["expires_at"];
  const std::string term = expiry.is_null() ? ", with no expiry" : ", until " + local_text("UTC", expiry.integer());
  call.platform.audit(
      {"grant." + action, grant["source"].text(), detail + term, call.user["name"], grant["project_id"]});
  return grant;
}

Json future_expiry(const Call& call) {
  if (!call["expires_at"].is_null() && call["expires_at"].integer() <= call.platform.now())
    throw invalid("expires_at", "the expiry has already passed");
  constexpr int64_t kYear9999 = 253'402'300'799'000;
  return call.within("expires_at", 0, kYear9999);
}

Json holder_of_request(Call& call, bool is_owner) {
  if (!call["project_id"].is_null()) {
    const Json role = role_in(call.store, call.user, call["project_id"]);
    const bool exists = call.store.value("SELECT 1 FROM projects WHERE id = ?", {call["project_id"]}).flag();
    if (!exists || (role.is_null() && !is_owner)) throw not_found("project");
    if (role == "viewer" && !is_owner) throw refusal(403, "a viewer cannot ask on behalf of the production account");
    if (call.environment != "prod") throw invalid("environment", "a production account works only in prod");
    return call.only({"project_id"});
  }
  const Json user = call["user_id"].otherwise(call.user["id"]);
  if (user != call.user["id"] && !is_owner) throw refusal(403, "only the owner can give another user a permission");
  if (call.store.value("SELECT 1 FROM users WHERE id = ?", {user}).is_null()) throw not_found("user");
  return {{"user_id", user}};
}

Json request_grant(Call& call) {
  const Json source = call.store.row("SELECT owner_id FROM sources WHERE id = ?", {call["source_id"]});
  if (source.is_null()) throw not_found("data source");
  Json permissions = all_permissions();
  std::erase_if(permissions.items(), [&call](const Json& one) { return !call["permissions"].contains(one); });
  if (permissions.empty() || permissions.items().size() != call["permissions"].items().size())
    throw invalid("permissions", "'permissions' lists some of read, write and execute");

  const bool is_owner = call.user["admin"].flag() || source["owner_id"] == call.user["id"];
  const Json holder = holder_of_request(call, is_owner);
  const bool is_repeated =
      call.store
          .value(
              "SELECT 1 FROM grants WHERE source_id = ? AND status = 'pending' AND environment = ? AND user_id IS ? "
              "AND project_id IS ? AND permissions = ?",
              {call["source_id"], call.environment, holder["user_id"], holder["project_id"], permissions})
          .flag();
  if (is_repeated && !is_owner) throw refusal(409, "the same request is already waiting for the owner");
  const int64_t id = call.store.insert("grants", call.only({"source_id", "reason"})
                                                     .merge(holder)
                                                     .merge({{"environment", call.environment},
                                                             {"permissions", permissions},
                                                             {"status", is_owner ? "active" : "pending"},
                                                             {"expires_at", future_expiry(call)},
                                                             {"requested_by", call.user["name"]},
                                                             {"created_at", call.platform.now()}}));
  return record(call, is_owner ? "approve" : "request", id);
}

// The grant of the path, if the user has that part in it and it is in one of those states.
Json grant_to_change(Call& call, const char* part, const Names& states) {
  Json grant = grant_json(call, call.path["grant"]);
  if (!grant[part].flag()) {
    throw refusal(403, part == std::string_view("can_hold") ? "this is for the grant's holder"
                                                            : "this is for the data source's owner");
  }
  if (!std::ranges::contains(states, grant["status"].text()) &&
      !(std::ranges::contains(states, "renewing") && !grant["renewal"].is_null())) {
    throw refusal(409, "the grant is " + grant["status"].text());
  }
  return grant;
}

Json change(Call& call, const char* action, const Json& grant, const Json& columns) {
  call.store.update("grants", grant["id"].integer(), Json{{"renewal", {}}}.merge(columns));
  return record(call, action, grant["id"]);
}

Json approve(Call& call) {
  const Json grant = grant_to_change(call, "can_decide", Names({"pending", "renewing"}));
  return change(call, "approve", grant, Json{{"status", "active"}}.merge(grant["renewal"]));
}

Json decline(Call& call) {
  const Json grant = grant_to_change(call, "can_decide", Names({"pending", "renewing"}));
  return change(call, "decline", grant, {{"status", grant["status"] == "pending" ? "declined" : "active"}});
}

Json revoke(Call& call) {
  return change(call, "revoke", grant_to_change(call, "can_decide", Names({"active", "expired"})),
                {{"status", "revoked"}});
}

Json renew(Call& call) {
  const Json grant = grant_to_change(call, "can_hold", Names({"active", "expired"}));
  if (!grant["renewal"].is_null()) throw refusal(409, "a renewal is already waiting for the owner");
  const Json renewal = {{"expires_at", future_expiry(call)}, {"reason", call["reason"].otherwise(grant["reason"])}};
  if (grant["can_decide"].flag()) return change(call, "renew", grant, renewal);
  return change(call, "renew", grant, {{"renewal", renewal}});
}

Json give_back(Call& call) {
  return change(call, "return", grant_to_change(call, "can_hold", {"pending", "active", "expired"}),
                {{"status", "returned"}});
}

}  // namespace

Routes grant_routes() {
  using enum Access;
  const std::string terms = " expires_at:integer reason:string";
  return {{"GET", "/grants", user, list_grants, "The grants that one holds, and those on one's data sources",
           "scope:mine|owned source_id:integer status:pending|active|expired|declined|returned|revoked" + kPaging},
          {"POST", "/grants", user, request_grant, "Request permissions. What the owner asks for is granted at once",
           "source_id:integer! permissions:array! user_id:integer project_id:integer" + kEnvironment + terms},
          {"POST", "/grants/{grant}/approve", user, approve, "As the owner, approve a request or a renewal"},
          {"POST", "/grants/{grant}/decline", user, decline, "As the owner, decline one"},
          {"POST", "/grants/{grant}/revoke", user, revoke,
           "As the owner, revoke a grant, which stops the runs that need it"},
          {"POST", "/grants/{grant}/renew", user, renew, "As the holder, ask for another expiry", terms},
          {"POST", "/grants/{grant}/return", user, give_back, "As the holder, give a grant up, or withdraw a request"}};
}

}  // namespace penstock::server
