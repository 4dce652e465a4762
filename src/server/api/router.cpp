#include "server/api/router.h"

#include <fmt/format.h>
#include <algorithm>
#include <ranges>

#include "core/strings.h"
#include "pipeline/characters.h"
#include "pipeline/document.h"
#include "server/api/access.h"
#include "server/api/editor.h"
#include "server/api/metrics.h"
#include "server/error_log.h"

namespace penstock::server {
namespace {

constexpr size_t kMaxBody = size_t{16} << 20, kMaxAnonymousBody = size_t{16} << 10, kMaxDigits = 18;

constexpr size_t kMaxValues = 300'000, kMaxParams = 1000, kMaxParamBytes = size_t{64} << 10;

bool is_number(std::string_view text) { return is_digits(text) && text.size() <= kMaxDigits; }

// Every placeholder but {name} is a number.
std::optional<Json> match(std::string_view pattern, const std::vector<std::string_view>& parts) {
  const auto wanted = split(pattern, '/');
  if (wanted.size() != parts.size()) return std::nullopt;
  Json values = Json::object();
  for (size_t i = 0; i < parts.size(); ++i) {
    if (wanted[i] == "{name}") {
      values.set("name", parts[i]);
    } else if (wanted[i].starts_with('{') && is_number(parts[i])) {
      values.set(wanted[i].substr(1, wanted[i].size() - 2), to_integer(parts[i]));
    } else if (wanted[i] != parts[i] || wanted[i].starts_with('{')) {
      return std::nullopt;
    }
  }
  return values;
}

const Route& find_route(const Request& request, Json& placeholders) {
  const auto parts = split(std::string_view(request.path).substr(kApiRoot.size()), '/');
  for (const Route& route : all_routes()) {
    if (const auto values = route.method == request.method ? match(route.path, parts) : std::nullopt) {
      placeholders = *values;
      return route;
    }
  }
  throw not_found("route").with("hint", "see /api/v1/openapi.json");
}

Json identify(Platform& platform, const Request& request) {
  const std::string authorization = request.header("authorization"), cookies = request.header("cookie");
  std::string token = lower(authorization).starts_with("bearer ") ? authorization.substr(7) : "";
  if (token.empty()) {
    // Another site's page cannot add a header to a request without our leave, which it never gets.
    if (request.method != "GET" && request.header("x-penstock").empty())
      throw refusal(403, "a request that changes something needs a token, or the header X-Penstock: 1");
    for (const std::string_view cookie : split(cookies, ';')) {
      if (trim(cookie).starts_with(std::string(kSessionCookie) + "=")) token = cookie.substr(cookie.find('=') + 1);
    }
  }
  return platform.store.row(
      "SELECT users.id, users.name, admin, disabled, users.created_at, tokens.id AS token_id "
      "FROM tokens JOIN users ON users.id = user_id "
      "WHERE hash = ? AND NOT disabled AND (expires_at IS NULL OR expires_at > ?)",
      {hash_token(std::string(trim(token))), platform.now()});
}

void require_login(const Call& call) {
  if (call.user.is_null()) throw refusal(401, "log in, or send a valid token");
}

std::string read_body(const Request& request, size_t limit) {
  std::string body;
  const bool is_whole = request.read([&](std::string_view piece) { return body.append(piece).size() <= limit; });
  if (body.size() > limit) throw refusal(413, fmt::format("the request is larger than {} KB", limit >> 10));
  if (!is_whole) throw refusal(400, "the request's body was cut off");
  return body;
}

Json read_query(const Request& request, const std::vector<Member>& members) {
  Json given = Json::object();
  for (const Member& member : members) {
    const auto found = request.query.find(member.name);
    if (found == request.query.end() || found->second.empty()) continue;
    const std::string& text = found->second;
    given.set(member.name, text);
    if (member.type == "integer" && is_number(text)) given.set(member.name, to_integer(text));
    if (member.type == "boolean") given.set(member.name, text != "0" && text != "false");
  }
  return given;
}

// A pipeline's file can be sent as it is, with the other members in the query.
Json read_members(const Request& request, size_t limit, const std::vector<Member>& members) {
  const std::string body = read_body(request, limit);
  if (lower(request.header("content-type")).contains("yaml") && std::ranges::contains(members, "text", &Member::name)) {
    if (!is_utf8(body)) throw invalid("text", "the file is not UTF-8 text");
    return read_query(request, members).set("text", normalize_text(body));
  }
  Json json = trim(body).empty() ? Json::object() : Json::parse(body, kMaxValues);
  if (json.kind() != Json::Kind::object) throw refusal(400, "the request's body must be a JSON object");
  return json;
}

// Other members are passed over, so that a reply can be sent back. But `timezone` must not quietly mean UTC.
void refuse_misspellings(const Json& given, const std::vector<Member>& members) {
  constexpr size_t kMostLookedAt = 100;
  Names absent;
  for (const Member& member : members) {
    if (!given.has(member.name)) absent.push_back(member.name);
  }
  for (const std::string& name : given.names() | std::views::take(kMostLookedAt)) {
    const auto meant = std::ranges::contains(members, name, &Member::name) ? std::nullopt : nearest(name, absent);
    if (meant)
      throw invalid(name, "unknown member '" + printable(name) + "'").with("hint", "did you mean '" + *meant + "'?");
  }
}

// Leaves only the declared members.
Json check_members(Json given, const std::vector<Member>& members) {
  constexpr const char* kTypes[] = {"null", "boolean", "integer", "number", "string", "array", "object"};
  refuse_misspellings(given, members);
  Json checked = Json::object();
  for (const auto& [name, type, choices, required] : members) {
    const Json& value = given[name];
    if (value.is_null() && required) throw invalid(name, "the request needs '" + name + "'");
    if (!value.is_null() && kTypes[static_cast<size_t>(value.kind())] != type)
      throw invalid(name, fmt::format("'{}' must be of the type {}", name, type));
    if (!value.is_null() && !choices.empty() && !std::ranges::contains(choices, value.text()))
      throw invalid(name, fmt::format("'{}' is one of {}", name, join(choices)));
    if (name == "params" && (value.items().size() > kMaxParams || value.dump().size() > kMaxParamBytes))
      throw invalid(name, fmt::format("'params' holds at most {} names and {} KB", kMaxParams, kMaxParamBytes >> 10));
    if (given.has(name)) checked.append(name, given.take(name));
  }
  return checked;
}

Json handle(Call& call) {
  const Route& route = find_route(call.request, call.path);
  if (route.access != Access::anyone) require_login(call);
  const std::vector<Member> members = members_of(route);
  Json given = route.has_json_body()
                   ? read_members(call.request, call.user.is_null() ? kMaxAnonymousBody : kMaxBody, members)
                   : read_query(call.request, members);
  Json result;
  const auto work = [&] {
    const bool takes_environment = std::ranges::contains(members, "environment", &Member::name);
    authorize(call, route.access, takes_environment ? given["environment"] : Json());
    call.given = check_members(std::move(given), members);
    result = route.handle(call);
  };
  route.method != "GET" && route.work == Route::Work::change ? call.store.atomically(work) : work();
  if (route.method != "GET" && route.work == Route::Work::change) call.platform.wake();
  return result.is_null() ? Json::object() : result;
}

void set_json(Response& response, int status, const Json& body) {
  response.status = status;
  response.type = "application/json";
  response.body = body.dump();
}

}  // namespace

Response Router::answer(const Request& request) {
  Response response = {
      .headers = {{"Cache-Control", "no-store"},
                  {"Content-Security-Policy",
                   "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
                   "font-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"},
                  {"Cross-Origin-Resource-Policy", "same-origin"},
                  {"Referrer-Policy", "no-referrer"},
                  {"X-Content-Type-Options", "nosniff"}}};
  try {
    dispatch(request, response);
  } catch (const Refusal& refused) {
    set_json(response, refused.status, Json{{"error", refused.error}}.merge(refused.extra));
  } catch (const std::exception& exception) {
    const Json error = error_json(exception);
    if (error["kind"] != "invalid")
      log_error(fmt::format("{} {}: {}", request.method, printable(request.path), exception.what()));
    set_json(response, error["kind"] == "invalid" ? 400 : 500, {{"error", error}});
  }
  return response;
}

void Router::dispatch(const Request& request, Response& response) {
  const bool is_api = request.path.starts_with(kApiRoot), is_get = request.method == "GET";
  if (!is_api && (!is_get || request.path.starts_with("/api/"))) throw not_found("route");
  if (request.path == "/healthz")
    return set_json(response, 200, platform_.store.row("SELECT 'ok' AS status FROM settings"));
  if (!is_api && request.path != "/metrics") return serve_editor(editor_folder_, request.path, response);

  Call call = {.platform = platform_, .guard = guard, .request = request, .response = response};
  call.user = identify(platform_, request);
  if (is_api) {
    const Json result = handle(call);
    if (response.type.empty()) set_json(response, 200, result);
    return;
  }
  require_login(call);
  response.type = "text/plain; version=0.0.4; charset=utf-8";
  response.body = metrics_text(call);
}

}  // namespace penstock::server
