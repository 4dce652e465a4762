// Logins, tokens and users.
#include <fmt/format.h>

#include "core/strings.h"
#include "server/api/router.h"

namespace penstock::server {
namespace {

constexpr int64_t kSessionLife = 30 * kDay;
constexpr size_t kShortestPassword = 8, kLongestPassword = 1024;
const std::string kUsers = "SELECT id, name, admin, disabled, created_at FROM users";
const std::string kTokens = "SELECT id, name, created_at, expires_at FROM tokens WHERE name IS NOT NULL";

Json user_json(Store& store, const Json& id) { return store.row(kUsers + " WHERE id = ?", {id}); }

bool has_users(Store& store) { return store.value("SELECT 1 FROM users").flag(); }

std::string new_password_hash(const Call& call) {
  const std::string& password = call["password"].text();
  if (count_characters(password) < kShortestPassword || password.size() > kLongestPassword)
    throw invalid("password", fmt::format("a password has {} to {} characters", kShortestPassword, kLongestPassword));
  return hash_password(password);
}

void set_cookie(Call& call, const std::string& token, int64_t life) {
  const Request& request = call.request;
  // A proxy may have taken the TLS off.
  const bool is_secure = request.is_secure || request.header("origin").starts_with("https:") ||
                         request.header("x-forwarded-proto").starts_with("https");
  call.response.headers["Set-Cookie"] = fmt::format("{}={}; Path=/; Max-Age={}; HttpOnly; SameSite=Strict{}",
                                                    kSessionCookie, token, life / kSecond, is_secure ? "; Secure" : "");
}

int64_t add_token(Call& call, const std::string& token, const Json& name, const Json& expires_at) {
  return call.store.insert("tokens", {{"user_id", call.user["id"]},
                                      {"name", name},
                                      {"hash", hash_token(token)},
                                      {"created_at", call.platform.now()},
                                      {"expires_at", expires_at}});
}

Json start_session(Call& call, const Json& user_id) {
  call.user = user_json(call.store, user_id);
  const std::string token = new_token();
  add_token(call, token, {}, call.platform.now() + kSessionLife);
  set_cookie(call, token, kSessionLife);
  call.audit("login", call.user["name"], "from " + call.request.client);
  return {{"user", call.user}};
}

int64_t add_user(Call& call, const std::string& password_hash, bool is_admin) {
  const int64_t id = call.store.insert("users", {{"name", call.name()},
                                                 {"password_hash", password_hash},
                                                 {"admin", is_admin},
                                                 {"created_at", call.platform.now()}});
  call.audit("user.create", call.name(), is_admin ? "administrator" : "");
  return id;
}

// The id of the user, or null for a wrong name or password.
Json verify(Call& call, const std::string& name, const std::string& password) {
  call.guard.admit(name, call.request.client, call.platform.now());
  const Json user = call.store.row("SELECT id, name, password_hash, disabled FROM users WHERE name = ?", {name});
  if (!password_matches(password, user["password_hash"].text()) || user["disabled"].flag()) {
    // A name that is nobody's is often a password in the wrong box.
    call.audit("login.failed", user["name"].otherwise("(no such user)"), "from " + call.request.client);
    return {};
  }
  call.guard.forgive(name, call.request.client);
  return user["id"];
}

Json session(Call& call) {
  return {{"user", user_json(call.store, call.user["id"])},
          {"needs_setup", !has_users(call.store)},
          {"version", PENSTOCK_VERSION}};
}

Json set_up(Call& call) {
  if (has_users(call.store) || hash_token(call["token"].text()) != hash_token(call.guard.setup_token))
    throw refusal(403, "this link is not valid").with("hint", "the server prints one at its start, until it is used");
  const int64_t id = add_user(call, new_password_hash(call), true);
  call.store.execute("UPDATE sources SET owner_id = ? WHERE owner_id IS NULL", {id});
  return start_session(call, id);
}

Json log_in(Call& call) {
  const Json id = verify(call, std::string(trim(call["name"].text())), call["password"].text());
  if (id.is_null()) throw refusal(401, "the name or the password is wrong");
  return start_session(call, id);
}

Json log_out(Call& call) {
  call.store.execute("DELETE FROM tokens WHERE id = ? AND name IS NULL", {call.user["token_id"]});
  set_cookie(call, "", 0);
  return {};
}

Json change_password(Call& call) {
  if (verify(call, call.user["name"].text(), call["old_password"].text()).is_null())
    throw invalid("old_password", "the old password is wrong");
  const std::string hash = new_password_hash(call);
  call.store.atomically([&] {
    call.store.update("users", call.user["id"].integer(), {{"password_hash", hash}});
    call.store.execute("DELETE FROM tokens WHERE user_id = ? AND name IS NULL AND id <> ?",
                       {call.user["id"], call.user["token_id"]});
    call.audit("user.password", call.user["name"]);
  });
  return {};
}

Json list_tokens(Call& call) { return whole_list(call.store.rows(kTokens + " AND user_id = ?", {call.user["id"]})); }

Json create_token(Call& call) {
  const std::string token = "pst_" + new_token();
  const int64_t id = add_token(call, token, call.name(), call["expires_at"]);
  call.audit("token.create", call.name());
  return call.store.row(kTokens + " AND id = ?", {id}).set("token", token);
}

Json delete_token(Call& call) {
  const Json name =
      call.store.value("DELETE FROM tokens WHERE id = ? AND user_id = ? AND name IS NOT NULL RETURNING name",
                       {call.path["token"], call.user["id"]});
  if (name.is_null()) throw not_found("token");
  call.audit("token.delete", name);
  return {};
}

Json list_users(Call& call) { return whole_list(call.store.rows(kUsers + " ORDER BY name")); }

Json create_user(Call& call) {
  return user_json(call.store, add_user(call, new_password_hash(call), call["admin"].flag()));
}

Json change_user(Call& call) {
  const Json user = user_json(call.store, call.path["user"]);
  if (user.is_null()) throw not_found("user");
  Json changes = call.only({"admin", "disabled"});
  std::string detail = changes.empty() ? "" : changes.dump();
  if (!call["password"].is_null()) {
    changes.set("password_hash", new_password_hash(call));
    call.store.execute("DELETE FROM tokens WHERE user_id = ? AND id <> ?", {user["id"], call.user["token_id"]});
    detail += " new password";
  }
  call.store.update("users", user["id"].integer(), changes);
  if (call.store.value("SELECT 1 FROM users WHERE admin AND NOT disabled").is_null())
    throw refusal(409, "that would leave no administrator");
  call.audit("user.change", user["name"], std::string(trim(detail)));
  return user_json(call.store, user["id"]);
}

}  // namespace

Routes account_routes() {
  using enum Access;
  constexpr auto kSlow = Route::Work::slow;
  return {
      {"GET", "/session", anyone, session, "Who is logged in, and whether the first administrator is still to be made"},
      {"POST", "/setup", anyone, set_up, "Create the first administrator, with the token of the link printed at start",
       "token:string! name:string! password:string!"},
      {"POST", "/login", anyone, log_in, "Start a browser's session", "name:string! password:string!", kSlow},
      {"POST", "/logout", user, log_out, "End the session"},
      {"POST", "/password", user, change_password, "Change one's password, and end one's other sessions",
       "old_password:string! password:string!", kSlow},
      {"GET", "/tokens", user, list_tokens, "One's API tokens"},
      {"POST", "/tokens", user, create_token, "Create an API token, which is shown only now",
       "name:string! expires_at:integer"},
      {"DELETE", "/tokens/{token}", user, delete_token, "Delete one of one's API tokens"},
      {"GET", "/users", user, list_users, "All users"},
      {"POST", "/users", admin, create_user, "Create a user", "name:string! password:string! admin:boolean"},
      {"PATCH", "/users/{user}", admin, change_user, "Change a user; a new password ends their sessions and tokens",
       "password:string admin:boolean disabled:boolean"}};
}

}  // namespace penstock::server
