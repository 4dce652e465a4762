#include "core/strings.h"
#include "server/api/access.h"
#include "server/api/descriptions.h"
#include "server/api/router.h"

namespace penstock::server {
namespace {

Json schema_of(const Member& member, bool may_be_null) {
  Json schema = {{"type", may_be_null ? Json(Names{member.type, "null"}) : member.type}};
  Json choices = member.choices;
  if (!choices.empty()) schema.set("enum", may_be_null ? choices.push({}) : choices);
  return schema;
}

Json json_content(const Json& schema) { return {{"application/json", {{"schema", schema}}}}; }

Json operation_of(const Route& route) {
  Json parameters = Json::array(), properties = Json::object(), required = Json::array();
  for (const std::string_view part : split(route.path, '/')) {
    if (!part.starts_with('{')) continue;
    parameters.push({{"name", part.substr(1, part.size() - 2)},
                     {"in", "path"},
                     {"required", true},
                     {"schema", {{"type", part == "{name}" ? "string" : "integer"}}}});
  }
  for (const Member& member : members_of(route)) {
    if (!route.has_json_body()) {
      parameters.push({{"name", member.name},
                       {"in", "query"},
                       {"required", member.required},
                       {"schema", schema_of(member, false)}});
      continue;
    }
    properties.set(member.name, schema_of(member, !member.required));
    if (member.required) required.push(member.name);
  }
  Json operation = {
      {"summary", route.summary},
      {"description", std::string("For ") + describe(route.access) + "."},
      {"tags", Names{std::string(split(route.path, '/')[1])}},
      {"parameters", parameters},
      {"responses",
       {{"200", {{"description", "Done."}}},
        {"default",
         {{"description", "Refused."}, {"content", json_content({{"$ref", "#/components/schemas/Refusal"}})}}}}}};
  if (route.access == Access::anyone) operation.set("security", Json::array());
  if (route.work == Route::Work::stream)
    operation.set("requestBody", {{"content", {{"application/octet-stream", Json::object()}}}});
  if (!properties.empty()) {
    const Json schema = {{"type", "object"}, {"properties", properties}, {"required", required}};
    operation.set("requestBody", {{"required", !required.empty()}, {"content", json_content(schema)}});
  }
  return operation;
}

Json refusal_schema() {
  Json parts = {{"needs", {{"type", "array"}, {"description", "The permissions that are lacking."}}}};
  for (const char* name : {"kind", "message", "hint", "field", "step", "table", "column", "key", "code"})
    parts.set(name, {{"type", Names{"string", "null"}}});
  const Json error = {{"type", "object"}, {"properties", parts}, {"required", Names{"kind", "message"}}};
  return {{"type", "object"}, {"properties", {{"error", error}}}, {"required", Names{"error"}}};
}

}  // namespace

Json openapi() {
  Json paths;
  for (const Route& route : all_routes())
    paths.set(route.path, Json(paths[route.path]).set(lower(route.method), operation_of(route)));
  const Json session = {{"type", "apiKey"},
                        {"in", "cookie"},
                        {"name", kSessionCookie},
                        {"description", "Any method but GET also needs the header X-Penstock: 1."}};
  return {{"openapi", "3.1.0"},
          {"info", {{"title", "Penstock"}, {"version", PENSTOCK_VERSION}}},
          {"servers", Json().push({{"url", kApiRoot}})},
          {"security", Json().push({{"token", Json::array()}}).push({{"session", Json::array()}})},
          {"paths", paths},
          {"components",
           {{"securitySchemes", {{"token", {{"type", "http"}, {"scheme", "bearer"}}}, {"session", session}}},
            {"schemas", {{"Refusal", refusal_schema()}}}}}};
}

}  // namespace penstock::server
