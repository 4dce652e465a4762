// Projects, their members and their webhook.
#include "http/url.h"
#include "server/api/route.h"
#include "server/webhooks.h"

namespace penstock::server {
namespace {

Json visible_projects(Call& call, const Json& id) {
  return call.store.rows(
      "SELECT id, name, mode, created_at, iif(?1, 'administrator', role) AS role "
      "FROM projects LEFT JOIN members ON project_id = id AND user_id = ?2 "
      "WHERE (?1 OR role IS NOT NULL) AND (?3 IS NULL OR id = ?3) ORDER BY name",
      {call.user["admin"], call.user["id"], id});
}

Json list_projects(Call& call) { return whole_list(visible_projects(call, {})); }

Json create_project(Call& call) {
  const int64_t id = call.store.insert(
      "projects",
      {{"name", call.name()}, {"mode", call["mode"].otherwise("basic")}, {"created_at", call.platform.now()}});
  call.project = visible_projects(call, id).items().front();
  call.audit("project.create", call.name(), call.project["mode"].text());
  return call.project;
}

Json rename_project(Call& call) {
  call.store.update("projects", call.project["id"].integer(), {{"name", call.name()}});
  call.audit("project.rename", call.name(), "was " + call.project["name"].text());
  return call.project.set("name", call.name());
}

Json delete_project(Call& call) {
  if (call.store.value("SELECT 1 FROM pipelines WHERE project_id = ?", {call.project["id"]}).flag())
    throw refusal(409, "the project still has pipelines");
  call.audit("project.delete", call.project["name"]);
  call.store.execute("DELETE FROM projects WHERE id = ?", {call.project["id"]});
  remove_all(call.platform.folders.uploads / call.project["id"].dump());
  return {};
}

Json list_members(Call& call) {
  return whole_list(call.store.rows(
      "SELECT user_id, name, role FROM members JOIN users ON id = user_id WHERE project_id = ? ORDER BY name",
      {call.project["id"]}));
}

Json member_name(Call& call) {
  Json name = call.store.value("SELECT name FROM users WHERE id = ?", {call.path["user"]});
  if (name.is_null()) throw not_found("user");
  return name;
}

Json set_member(Call& call) {
  const Json name = member_name(call);
  call.store.execute("INSERT OR REPLACE INTO members VALUES (?, ?, ?)",
                     {call.project["id"], call.path["user"], call["role"]});
  call.audit("member.set", name, call["role"].text());
  return {{"user_id", call.path["user"]}, {"name", name}, {"role", call["role"]}};
}

Json remove_member(Call& call) {
  call.audit("member.remove", member_name(call));
  call.store.execute("DELETE FROM members WHERE project_id = ? AND user_id = ?",
                     {call.project["id"], call.path["user"]});
  return {};
}

// It is a secret: most webhooks have their token in it.
std::string webhook_url(Call& call) {
  const Json sealed = call.store.value("SELECT webhook FROM projects WHERE id = ?", {call.project["id"]});
  return sealed.is_null() ? "" : call.platform.vault.open(sealed.text());
}

Json get_webhook(Call& call) {
  const auto url = http::parse_url(webhook_url(call));
  return call.store.row("SELECT lag_seconds FROM projects WHERE id = ?", {call.project["id"]})
      .merge({{"is_set", url.has_value()}, {"host", url ? url->host : ""}});
}

Json set_webhook(Call& call) {
  const std::string& url = call["url"].text();
  if (!url.empty() && !http::parse_url(url)) throw invalid("url", "a webhook is an http or https URL");
  Json changes = {{"lag_seconds", call.within("lag_seconds", 1, INT32_MAX)}};
  if (!call["url"].is_null()) changes.set("webhook", url.empty() ? Json() : call.platform.vault.seal(url));
  call.store.update("projects", call.project["id"].integer(), changes);
  Json webhook = get_webhook(call);
  call.audit("project.webhook", call.project["name"], webhook["host"].text());
  return webhook;
}

Json test_webhook(Call& call) {
  const std::string url = webhook_url(call);
  if (url.empty()) throw refusal(409, "the project has no webhook");
  const Json& name = call.project["name"];
  try {
    return {
        {"status", post_to_webhook(url, {{"event", "test"}, {"text", name.text() + ": a test"}, {"project", name}})}};
  } catch (const Error& error) {
    throw Refusal(422, error_json(error));
  }
}

}  // namespace

Routes project_routes() {
  using enum Access;
  return {
      {"GET", "/projects", user, list_projects, "One's projects"},
      {"POST", "/projects", admin, create_project, "Create a project", "name:string! mode:basic|dev_prod"},
      {"GET", "/projects/{project}", view, [](Call& call) { return call.project; }, "A project, with one's role in it"},
      {"PATCH", "/projects/{project}", manage, rename_project, "Rename a project", "name:string!"},
      {"DELETE", "/projects/{project}", admin, delete_project,
       "Delete a project that has no pipelines, and its uploads"},
      {"GET", "/projects/{project}/members", view, list_members, "Its members"},
      {"PUT", "/projects/{project}/members/{user}", manage, set_member, "Give a user a role",
       "role:administrator|developer|operator|viewer!"},
      {"DELETE", "/projects/{project}/members/{user}", manage, remove_member, "Remove a member"},
      {"GET", "/projects/{project}/webhook", manage, get_webhook, "Where failures and lag are reported"},
      {"PUT", "/projects/{project}/webhook", manage, set_webhook, "Set that; an empty URL removes it",
       "url:string lag_seconds:integer"},
      {"POST", "/projects/{project}/webhook/test", manage, test_webhook, "Send it a test event", "",
       Route::Work::slow}};
}

}  // namespace penstock::server
