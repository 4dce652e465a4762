// Data sources, and looking into them.
#include "server/sources.h"

#include <algorithm>

#include "core/strings.h"
#include "pipeline/characters.h"
#include "server/api/route.h"
#include "server/child.h"
#include "sql/dialect.h"

namespace penstock::server {
namespace {

const std::string kSources =
    "SELECT *, (SELECT name FROM users WHERE id = owner_id) AS owner, "
    "EXISTS (SELECT 1 FROM connections WHERE source_id = id AND environment = 'dev') AS \"has_dev?\" FROM sources";

bool manages(const Call& call, const Json& source) {
  return call.user["admin"].flag() || source["owner_id"] == call.user["id"];
}

Json connection_json(const Json& connection) {
  if (connection.is_null()) return {};
  return Json(connection["address"])
      .set("has_password", connection["secrets"].has("password"))
      .set("has_cert_key", connection["secrets"].has("cert_key"));
}

Json with_permissions(Call& call, Json source) {
  const Json id = source["id"], &project = call["project_id"];
  Json permissions;
  for (const char* environment : {"dev", "prod"}) {
    permissions.set(environment, held_permissions(call.platform, call.account(), id, environment));
    if (manages(call, source))
      source.set(environment, connection_json(stored_connection(call.platform, id.integer(), environment)));
  }
  if (!role_in(call.store, call.user, project).is_null())
    source.set("project_permissions", held_permissions(call.platform, {.project_id = project}, id, "prod"));
  const Json pending = call.store.value(
      "SELECT 1 FROM grants WHERE source_id = ? AND status = 'pending' AND requested_by = ?", {id, call.user["name"]});
  return source.merge(
      {{"can_manage", manages(call, source)}, {"permissions", permissions}, {"pending", pending.flag()}});
}

Json source_json(Call& call, const Json& id) {
  return with_permissions(call, call.store.row(kSources + " WHERE id = ?", {id}));
}

Json list_sources(Call& call) {
  const Where where = Where()
                          .add("system = ?", call["system"])
                          .add("region = ?", call["region"])
                          .add("instr(lower(name), lower(?))", call["q"]);
  Json sources = call.store.rows(kSources + where.sql + " ORDER BY name", where.values);
  for (Json& source : sources.items()) source = with_permissions(call, source);
  return whole_list(sources);
}

void save_connections(Call& call, int64_t id, const std::string& system) {
  for (const char* environment : {"dev", "prod"}) {
    const Json stored = stored_connection(call.platform, id, environment);
    const bool is_embedded = kind_of(system) == "embedded";
    if (!call[environment].is_null() || is_embedded) {
      store_connection(call.platform, id, environment, read_connection(system, call[environment], stored));
    } else if (environment == std::string_view("prod")) {
      if (stored.is_null()) throw invalid("prod", "the request needs 'prod', the connection");
    } else if (call.given.has(environment)) {
      call.store.execute("DELETE FROM connections WHERE source_id = ? AND environment = 'dev'", {id});
    }
  }
}

Json create_source(Call& call) {
  const std::string name = call.name();
  if (!std::ranges::all_of(name, [](char c) { return is_word(c) || c == ' ' || c == '-' || c == '.'; }))
    throw invalid("name", "a data source's name holds only letters, digits, spaces and _ - .");
  // Pipelines still name a deleted source, and would send their rows to whoever took its name.
  const Json retired = call.store.row("SELECT owner_id FROM retired_names WHERE name = ?", {name});
  if (!retired.is_null() && !manages(call, retired))
    throw refusal(409, "a deleted data source had that name, which only its owner or an administrator can use again")
        .with("field", "name");
  const int64_t id = call.store.insert(
      "sources", call.only({"system", "region", "description"}).set("name", name).set("owner_id", call.user["id"]));
  save_connections(call, id, call["system"].text());
  call.audit("source.create", name, call["system"].text());
  if (!call["project_id"].is_null()) {
    if (role_in(call.store, call.user, call["project_id"]).is_null()) throw not_found("project");
    grant_all_to_project(call.platform, id, call["project_id"], call.user["name"]);
  }
  return source_json(call, id);
}

Json change_source(Call& call) {
  const Json& id = call.source["id"];
  if (!call["owner_id"].is_null() && call.store.value("SELECT 1 FROM users WHERE id = ?", {call["owner_id"]}).is_null())
    throw invalid("owner_id", "there is no such user");
  call.store.update("sources", id.integer(), call.only({"region", "description", "owner_id"}));
  save_connections(call, id.integer(), call.source["system"].text());
  call.audit("source.change", call.source["name"], join(call.given.names()));
  return source_json(call, id);
}

void require_unused(const Call& call) {
  const Json user = call.store.row(
      "SELECT name, status FROM runs JOIN run_details ON run_id = runs.id JOIN pipelines ON pipelines.id = pipeline_id "
      "WHERE runs.id IN (SELECT id FROM runs WHERE status = 'running' UNION SELECT run_id FROM run_details WHERE "
      "holds_state) "
      "AND EXISTS (SELECT 1 FROM json_each(needs) WHERE value ->> 'source_id' = ?) ORDER BY status <> 'running'",
      {call.source["id"]});
  if (user.is_null()) return;
  throw refusal(409, "the pipeline '" + user["name"].text() + "' is using the data source")
      .with("hint", user["status"] == "running" ? "stop it first" : "reset that stream first, to free its slot");
}

Json delete_source(Call& call) {
  call.store.atomically([&call] {
    require_unused(call);
    call.store.execute("INSERT OR REPLACE INTO retired_names VALUES (?, ?)",
                       {call.source["name"], call.source["owner_id"]});
    call.store.execute("DELETE FROM sources WHERE id = ?", {call.source["id"]});
    call.audit("source.delete", call.source["name"]);
  });
  remove_all(call.platform.folders.databases / call.source["id"].dump());
  return {};
}

Json test_connection(Call& call) {
  const std::string& system = call["system"].text();
  Json stored;
  if (!call["source_id"].is_null()) {
    const Json source =
        call.store.row("SELECT * FROM sources WHERE id = ? AND system = ?", {call["source_id"], system});
    if (source.is_null()) throw not_found("data source");
    if (!manages(call, source)) throw refusal(403, "only its owner may test with a data source's stored password");
    stored = stored_connection(call.platform, source["id"].integer(), call.environment);
  }
  Json source =
      call["connection"].is_null() && !stored.is_null() ? stored : read_connection(system, call["connection"], stored);
  if (kind_of(system) == "embedded") source.set("file", (call.platform.folders.root / "not-yet-made").string());
  return ask_worker(call.platform.folders, {{"operation", "test"}, {"source", source.set("system", system)}});
}

// The last part of the path names the worker's operation.
Json browse(Call& call) {
  const Json& id = call.source["id"];
  if (find_dialect(call.source["system"].text()) == nullptr) throw refusal(400, "this data source has no tables");
  if (held_permissions(call.platform, call.account(), id, call.environment).empty()) {
    const Json need = {{"source_id", id},
                       {"source", call.source["name"]},
                       {"environment", call.environment},
                       {"permissions", Names{"read"}}};
    require_needs(call.platform, call.account(), Json().push(need));
  }
  const std::string& path = call.request.path;
  return ask_worker(call.platform.folders,
                    call.given.set("operation", path.substr(path.rfind('/') + 1))
                        .set("source", source_for_worker(call.platform, id.integer(), call.environment)));
}

}  // namespace

Routes source_routes() {
  using enum Access;
  const std::string parts = " region:string description:string prod:object dev:object";
  return {
      {"GET", "/sources", user, list_sources, "Every data source, with one's permissions on it",
       "system:string region:string q:string project_id:integer"},
      {"POST", "/sources", builder, create_source,
       "Register a data source; project_id lets that project's production use it",
       "name:string! system:string! project_id:integer" + parts},
      {"POST", "/sources/test", builder, test_connection, "Try a connection, step by step",
       "system:string! connection:object source_id:integer" + kEnvironment, Route::Work::slow},
      {"GET", "/sources/{source}", user, [](Call& call) { return source_json(call, call.source["id"]); },
       "A data source; only its owner sees its addresses", "project_id:integer"},
      {"PATCH", "/sources/{source}", source_owner, change_source, "Change it; a new address needs the password again",
       "owner_id:integer" + parts},
      {"DELETE", "/sources/{source}", source_owner, delete_source,
       "Delete it, unless it is in use, and the files of an embedded one", "", Route::Work::slow},
      {"GET", "/sources/{source}/databases", user, browse, "Its databases or schemas. Browsing needs any permission",
       kEnvironment},
      {"GET", "/sources/{source}/tables", user, browse, "Its tables, by keyword or exact name",
       "database:string q:string exact:boolean" + kEnvironment},
      {"GET", "/sources/{source}/table", user, browse, "One table, with its fields", "table:string!" + kEnvironment},
      {"GET", "/sources/{source}/partitions", user, browse, "A collection's partitions",
       "table:string!" + kEnvironment},
      {"GET", "/sources/{source}/matches", user, browse, "The tables that an expression matches",
       "expression:string!" + kEnvironment}};
}

}  // namespace penstock::server
