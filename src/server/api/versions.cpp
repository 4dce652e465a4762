// The immutable versions of a Dev-Prod project's pipelines.
#include <fmt/format.h>
#include <algorithm>

#include "core/strings.h"
#include "server/api/pipelines.h"
#include "server/cron.h"
#include "server/drafts.h"
#include "server/jobs.h"

namespace penstock::server {
namespace {

constexpr size_t kMaxComparisons = 25'000'000;
const std::string kVersions =
    "number, comment, created_at, created_by, was_published, "
    "number IS (SELECT published_version FROM pipelines WHERE id = pipeline_id) AS \"published?\"";

Json find_version(Call& call, const Json& number) {
  Json version = call.store.row("SELECT " + kVersions + ", text FROM versions WHERE pipeline_id = ? AND number = ?",
                                {call.pipeline["id"], number});
  if (version.is_null()) throw not_found("version");
  return version.set("document", document_of(version["text"].text()));
}

Json list_versions(Call& call) {
  return call.page(kVersions, "versions", Where().add("pipeline_id = ?", call.pipeline["id"]), "number DESC");
}

Plan plan_for_production(Call& call, const std::string& text) {
  return {call.platform,
          {.project_id = call.project["id"].integer(),
           .environment = "prod",
           .text = text,
           .params = with_stand_in_values(text, {}),
           .wall_clock = local_wall_clock(call.platform.now())}};
}

Json submit(Call& call) {
  if (!call.is_dev_prod()) throw refusal(409, "a Basic project has no versions: what is saved is what runs");
  require_revision(call);
  const Json& id = call.pipeline["id"];
  plan_for_production(call, call.pipeline["text"].text()).require_complete();
  const int64_t number = call.store.value("SELECT max(number) FROM versions WHERE pipeline_id = ?", {id}).integer() + 1;
  call.store.insert("versions", {{"pipeline_id", id},
                                 {"number", number},
                                 {"comment", call["comment"].text()},
                                 {"created_at", call.platform.now()},
                                 {"created_by", call.user["name"]},
                                 {"text", call.pipeline["text"]}});
  call.store.update("pipelines", id.integer(), {{"changed", false}});
  call.audit("pipeline.submit", call.pipeline["name"], fmt::format("version {}", number));
  return find_version(call, number);
}

Json publish(Call& call) {
  const Json &id = call.pipeline["id"], &number = call.path["number"];
  const Plan plan = plan_for_production(call, find_version(call, number)["text"].text());
  plan.require_complete();
  call.store.update("pipelines", id.integer(), {{"published_version", number}});
  call.store.execute("UPDATE versions SET was_published = 1 WHERE pipeline_id = ? AND number = ?", {id, number});
  call.audit(number.integer() < call.pipeline["published_version"].integer() ? "pipeline.rollback" : "pipeline.publish",
             call.pipeline["name"], "version " + number.dump());
  return pipeline_json(call).set("needs", unmet_needs(call.platform, {.project_id = call.project["id"]}, plan.needs()));
}

// By their longest common subsequence, between the lines that they start and end with.
Json diff_lines(const std::string& old_text, const std::string& new_text) {
  const auto a = split(trim(old_text), '\n'), b = split(trim(new_text), '\n');
  const auto head = static_cast<size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
  size_t rows = a.size() - head, columns = b.size() - head;
  for (; rows > 0 && columns > 0 && a[head + rows - 1] == b[head + columns - 1]; --rows) --columns;
  const bool is_small = rows * columns <= kMaxComparisons;
  std::vector<uint16_t> lengths(is_small ? (rows + 1) * (columns + 1) : 0);
  const auto common = [&](size_t i, size_t k) -> uint16_t& { return lengths[i * (columns + 1) + k]; };
  for (size_t i = is_small ? rows : 0; i-- > 0;) {
    for (size_t k = columns; k-- > 0;)
      common(i, k) =
          a[head + i] == b[head + k] ? common(i + 1, k + 1) + 1 : std::max(common(i + 1, k), common(i, k + 1));
  }
  Json lines = Json::array();
  const auto add = [&lines](const char* op, std::string_view text) { lines.push({{"op", op}, {"text", text}}); };
  for (size_t i = 0; i < head; ++i) add(" ", a[i]);
  for (size_t i = 0, k = 0; i < rows || k < columns;) {
    if (i < rows && k < columns && a[head + i] == b[head + k]) {
      add(" ", a[head + i++]);
      ++k;
    } else if (k == columns || (i < rows && (!is_small || common(i + 1, k) >= common(i, k + 1)))) {
      add("-", a[head + i++]);
    } else {
      add("+", b[head + k++]);
    }
  }
  for (size_t i = head + rows; i < a.size(); ++i) add(" ", a[i]);
  return lines;
}

Json steps_by_name(const Json& document) {
  Json steps;
  for (const Json& step : document["steps"].items()) steps.set(step["name"].text(), step);
  return steps;
}

Json diff(Call& call) {
  const auto side = [&call](const char* name) {
    const std::string& which = call[name].text();
    Json document = which == "draft" ? document_of(call.pipeline["text"].text())
                                     : find_version(call, to_integer(which))["document"];
    document.take("layout");
    return document;
  };
  const Json from = side("from"), to = side("to"), before = steps_by_name(from), after = steps_by_name(to);
  Names added, removed, changed;
  for (const std::string& name : before.names()) {
    if (before[name] != after[name]) (after.has(name) ? changed : removed).push_back(name);
  }
  std::ranges::copy_if(after.names(), std::back_inserter(added), [&](const auto& name) { return !before.has(name); });
  return {{"lines", diff_lines(yaml_of(from), yaml_of(to))},
          {"steps", {{"added", added}, {"removed", removed}, {"changed", changed}}}};
}

}  // namespace

Routes version_routes() {
  using enum Access;
  return {{"GET", "/pipelines/{pipeline}/versions", view, list_versions, "Its versions, newest first", kPaging},
          {"POST", "/pipelines/{pipeline}/versions", develop, submit, "Submit the saved draft as a version",
           "revision:integer! comment:string"},
          {"GET", "/pipelines/{pipeline}/versions/{number}", view,
           [](Call& call) { return find_version(call, call.path["number"]); }, "One version, with its text"},
          {"POST", "/pipelines/{pipeline}/versions/{number}/publish", operate, publish,
           "Make a version production's; an older one rolls back"},
          {"GET", "/pipelines/{pipeline}/diff", view, diff, "The differences between two versions, or one and `draft`",
           "from:string! to:string!"}};
}

}  // namespace penstock::server
