#include "server/api/route.h"

#include <fmt/format.h>

#include "core/strings.h"

namespace penstock::server {

Account Call::running_account(const std::string& in_environment) const {
  if (is_dev_prod() && in_environment == "prod") return {.project_id = project["id"]};
  return account();
}

std::string Call::name() const {
  constexpr size_t kLongestName = 128;
  const std::string_view text = trim(given["name"].text());
  if (text.empty() || count_characters(text) > kLongestName || printable(text) != text)
    throw invalid("name", fmt::format("a name has 1 to {} characters, on one line", kLongestName));
  return std::string(text);
}

Json Call::only(std::initializer_list<const char*> names) const {
  Json chosen = Json::object();
  for (const char* member : names) {
    if (!given[member].is_null()) chosen.set(member, given[member]);
  }
  return chosen;
}

Json Call::within(const char* name, int64_t low, int64_t high, const Json& otherwise) const {
  const Json& value = given[name];
  if (!value.is_null() && (value.integer() < low || value.integer() > high))
    throw invalid(name, fmt::format("'{}' takes a number from {} to {}", name, low, high));
  return value.otherwise(otherwise);
}

void Call::audit(const std::string& action, const Json& subject, const std::string& detail) const {
  platform.audit({action, subject.text(), detail, user["name"], project["id"]});
}

Json Call::page(const std::string& columns, const std::string& table, const Where& where,
                const std::string& order) const {
  Store::Values values = where.values;
  values.push_back(within("limit", 0, 1000, 100));
  values.push_back(within("offset", 0, INT32_MAX, 0));
  return {{"items",
           store.rows(fmt::format("SELECT {} FROM {}{} ORDER BY {} LIMIT ? OFFSET ?", columns, table, where.sql, order),
                      values)},
          {"total", store.value("SELECT count(*) FROM " + table + where.sql, where.values)}};
}

std::vector<Member> members_of(const Route& route) {
  std::vector<Member> members;
  for (std::string_view declared : split(route.members, ' ')) {
    if (declared.empty()) continue;
    Member& member = members.emplace_back(std::string(declared.substr(0, declared.find(':'))));
    member.required = declared.ends_with('!');
    declared.remove_prefix(member.name.size() + 1);
    declared.remove_suffix(member.required ? 1 : 0);
    member.type = declared.contains('|') ? "string" : declared;
    if (!declared.contains('|')) continue;
    for (const std::string_view choice : split(declared, '|')) member.choices.emplace_back(choice);
  }
  return members;
}

const Routes& all_routes() {
  static const Routes kAll = [] {
    Routes all;
    for (const auto routes : {account_routes, installation_routes, project_routes, upload_routes, source_routes,
                              grant_routes, pipeline_routes, version_routes, draft_routes, run_routes, schedule_routes})
      all.append_range(routes());
    return all;
  }();
  return kAll;
}

Json whole_list(Json items) {
  const size_t total = items.items().size();
  return Json().set("items", std::move(items)).set("total", total);
}

Json role_in(Store& store, const Json& user, const Json& project_id) {
  if (user["admin"].flag()) return store.value("SELECT 'administrator' FROM projects WHERE id = ?", {project_id});
  return store.value("SELECT role FROM members WHERE project_id = ? AND user_id = ?", {project_id, user["id"]});
}

}  // namespace penstock::server
