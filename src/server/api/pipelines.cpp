#include "server/api/pipelines.h"

#include <fmt/format.h>
#include <algorithm>

#include "core/strings.h"
#include "datax/job.h"
#include "pipeline/characters.h"
#include "server/drafts.h"
#include "server/runs.h"
#include "server/stray_secrets.h"

namespace penstock::server {
namespace {

// `environment` has been checked to be dev or prod.
std::string pipeline_columns(const std::string& environment) {
  return fmt::format(
      "id, project_id, name, mode, description, revision, updated_at, updated_by, published_version, changed, "
      "(SELECT max(number) FROM versions WHERE pipeline_id = pipelines.id) AS latest_version, "
      "EXISTS (SELECT 1 FROM schedules WHERE pipeline_id = pipelines.id AND enabled) AS \"scheduled?\", "
      "(SELECT json_object('id', id, 'status', status, 'started_at', started_at) FROM runs INDEXED BY runs_by_pipeline "
      " WHERE pipeline_id = pipelines.id AND environment = '{}' ORDER BY id DESC LIMIT 1) AS \"last_run{{}}\"",
      environment);
}

Json list_pipelines(Call& call) {
  Where where = Where()
                    .add("project_id = ?", call.project["id"])
                    .add("mode = ?", call["mode"])
                    .add("instr(lower(name), lower(?)) OR instr(lower(description), lower(?))", call["q"]);
  if (call.is_dev_prod() && call.environment == "prod") where.add("published_version IS NOT NULL");
  return call.page(pipeline_columns(call.environment), "pipelines", where, "name");
}

const char* mode_of(const Json& document) {
  if (document["mode"].text().contains('$')) throw invalid("text", "on the server, 'mode' takes no parameter");
  return document["mode"] == "stream" ? "stream" : "batch";
}

Json add_pipeline(Call& call, const std::string& text, const Json& mode, const Json& description) {
  const int64_t id = call.store.insert("pipelines", {{"project_id", call.project["id"]},
                                                     {"name", call.name()},
                                                     {"mode", mode},
                                                     {"description", description.text()},
                                                     {"updated_at", call.platform.now()},
                                                     {"updated_by", call.user["name"]},
                                                     {"text", text}});
  call.audit("pipeline.create", call.name());
  call.pipeline = {{"id", id}};
  return pipeline_json(call);
}

// A DataX job is stored as the pipeline that it stands for.
std::string as_pipeline(const std::string& text, Json& notices) {
  if (!datax::is_job(text)) return text;
  const datax::Translation job = datax::translate(text, {}, datax::Use::upload);
  if (!job.problems.empty()) {
    const Problem& first = job.problems.front();
    throw invalid("text", fmt::format("line {}: {}", position_in(job.source, first.at).line, first.message))
        .with("hint", first.hint)
        .beside("problems", locate_problems(job.problems, job.source, {}));
  }
  for (const std::string& notice : job.notices) notices.push(notice);
  return yaml_of(json_of(job.document));
}

Json create_pipeline(Call& call) {
  Json notices = Json::array();
  const bool is_new = call["text"].is_null() && call["document"].is_null();
  std::string text =
      is_new ? yaml_of({}) : without_secrets(call.store, as_pipeline(draft_text(call), notices), notices);
  Json document = document_of(text);
  if (document.is_null()) {
    std::vector<Problem> problems;
    const Node node = parse_document(normalize_text(text), problems);
    throw invalid("text", problems.empty() ? "this is no pipeline: it is not a YAML or JSON map" : problems[0].message)
        .beside("problems", locate_problems(problems, normalize_text(text), node));
  }
  if (!call["text"].is_null() && !document.has("steps"))
    throw invalid("text", "this is no pipeline: it has no 'steps'");
  if (call["mode"] == "stream" && !document.has("mode")) {
    document = Json{{"mode", "stream"}}.merge(document);
    text = yaml_of(document);
  }
  if (call["name"].is_null()) call.given.set("name", document["name"]);
  return add_pipeline(call, text, mode_of(document), call["description"]).set("notices", notices);
}

Json without_layout(Json document) {
  document.take("layout");
  return document;
}

Json save_pipeline(Call& call) {
  require_revision(call);
  const Json& old = call.pipeline;
  Json notices = Json::array(), columns = call.only({"description"});
  if (!call["name"].is_null()) columns.set("name", call.name());
  if (!call["text"].is_null() || !call["document"].is_null()) {
    const std::string text = without_secrets(call.store, as_pipeline(draft_text(call), notices), notices);
    const Json document = document_of(text);
    columns.set("text", text);
    if (document.is_null() || without_layout(document) != without_layout(document_of(old["text"].text())))
      columns.set("changed", true);
    if (!document.is_null() && old["mode"] != mode_of(document)) {
      const Json is_used = call.store.value(
          "SELECT 1 FROM runs WHERE pipeline_id = ?1 UNION ALL SELECT 1 FROM versions WHERE pipeline_id = ?1 "
          "UNION ALL SELECT 1 FROM schedules WHERE pipeline_id = ?1 LIMIT 1",
          {old["id"]});
      if (is_used.flag())
        throw invalid("text", "a pipeline that has been used keeps its mode").with("hint", "change a duplicate of it");
      columns.set("mode", mode_of(document));
    }
  }
  call.store.update("pipelines", old["id"].integer(),
                    columns.merge({{"revision", old["revision"].integer() + 1},
                                   {"updated_at", call.platform.now()},
                                   {"updated_by", call.user["name"]}}));
  return pipeline_json(call).set("notices", notices);
}

void require_deletable(const Call& call) {
  const Json& id = call.pipeline["id"];
  if (!call.pipeline["published_version"].is_null() && call.project["role"] != "administrator")
    throw refusal(403, "only an administrator of the project can delete a published pipeline");
  if (is_busy(call.store, id, {})) throw refusal(409, "the pipeline is running").with("hint", "stop it first");
  const Json follower = call.store.value(
      "SELECT name FROM schedules JOIN pipelines ON id = pipeline_id WHERE after_pipeline_id = ?", {id});
  if (!follower.is_null()) throw refusal(409, "the pipeline '" + follower.text() + "' is scheduled to run after it");
}

Json delete_pipeline(Call& call) {
  require_deletable(call);
  const Json& id = call.pipeline["id"];
  Json notices = Json::array(), runs;
  for (const char* environment : {"dev", "prod"}) {
    try {
      forget_stream_state(call, environment);
    } catch (const Refusal& refused) {
      notices.push(fmt::format("its sources in {} may still keep their log for it: {}", environment, refused.what()));
    }
  }
  call.store.atomically([&] {
    require_deletable(call);
    runs = call.store.rows("DELETE FROM runs WHERE pipeline_id = ? RETURNING id", {id});
    call.store.execute("DELETE FROM pipelines WHERE id = ?", {id});
    call.audit("pipeline.delete", call.pipeline["name"]);
  });
  for (const Json& run : runs.items()) remove_all(call.platform.folders.rejects / run["id"].dump());
  for (const char* environment : {"dev", "prod"})
    std::filesystem::remove_all(state_of(call.platform.folders, id, environment)["home"].text());
  return {{"notices", notices}};
}

Json duplicate_pipeline(Call& call) {
  const Json original = call.pipeline;
  return add_pipeline(call, original["text"].text(), original["mode"], original["description"]);
}

// "${env:SHOP_URL}" for the source shop.
std::string variable_for(const Json& source, const char* part) {
  std::string name = source["name"].text();
  const bool could_clash = source["namesakes"].integer() > 1 || lower(name).starts_with("source_");
  if (could_clash || !std::ranges::all_of(name, is_ascii_word) || is_digit(name[0]))
    name = "source_" + source["id"].dump();
  std::ranges::transform(name, name.begin(), [](char c) { return static_cast<char>(std::toupper(c)); });
  return fmt::format("${{env:{}_{}}}", name, part);
}

Json export_pipeline(Call& call) {
  const Json pipeline = pipeline_json(call);
  Json document = pipeline["document"], steps = document["steps"], head;
  const auto source_in = [&call](const Json& step, const char* option) {
    return call.store.row(
        "SELECT id, name, system, (SELECT count(*) FROM sources WHERE lower(name) = lower(?1)) AS namesakes FROM "
        "sources WHERE name = ?1",
        {step[option].text()});
  };
  for (Json& step : steps.items()) {
    if (const Json source = source_in(step, "connection"); !source.is_null())
      head.set("connections", Json(head["connections"]).set(source["name"].text(), variable_for(source, "URL")));
    if (const Json source = source_in(step, "key");
        source["system"] == "key" && step["type"] != "output" && step["type"] != "deduplicate")
      step.set("key", variable_for(source, "KEY"));
    if (const Json source = source_in(step, "url"); !source.is_null())
      step.set("url", variable_for(source, "URL")).set("key", variable_for(source, "KEY"));
  }
  if (!document.has("name")) head = Json{{"name", pipeline["name"]}}.merge(head);
  // The text as it was typed, comments included, wherever that says the same.
  std::string text = (head.empty() ? "" : yaml_of(head)) + pipeline["text"].text();
  if (!document.is_null() && document_of(text) != head.merge(document.set("steps", steps))) text = yaml_of(head);
  return {{"file_name", pipeline["name"].text() + ".yaml"}, {"text", text}};
}

}  // namespace

std::string draft_text(const Call& call) {
  if (call["text"].is_null() && call["document"].is_null())
    throw invalid("text", "the request needs 'text' or 'document'");
  std::string text = call["text"].is_null() ? yaml_of(call["document"]) : call["text"].text();
  if (text.size() > kMaxDocumentBytes)
    throw refusal(413, fmt::format("a pipeline holds at most {} MB", kMaxDocumentBytes >> 20));
  return text;
}

Json pipeline_json(const Call& call) {
  const Json& id = call.pipeline["id"];
  Json pipeline;
  call.store.atomically([&] {  // the text is that of the revision
    pipeline = call.store.row("SELECT " + pipeline_columns(call.environment) + " FROM pipelines WHERE id = ?", {id});
    pipeline.set("text", runnable_text(call.store, id, call.environment)["text"]);
  });
  return pipeline.set("document", document_of(pipeline["text"].text()));
}

void require_revision(const Call& call) {
  if (call["revision"] == call.pipeline["revision"]) return;
  throw refusal(409, call.pipeline["updated_by"].text() + " has saved the pipeline since you opened it")
      .beside("current", pipeline_json(call));
}

Routes pipeline_routes() {
  using enum Access;
  const std::string labels = " name:string description:string";
  return {{"GET", "/projects/{project}/pipelines", view, list_pipelines,
           "A project's pipelines; in prod, the published ones", "mode:batch|stream q:string" + kEnvironment + kPaging},
          {"POST", "/projects/{project}/pipelines", develop, create_pipeline, "Create a pipeline, or import a file",
           "mode:batch|stream" + labels + kDraft},
          {"GET", "/pipelines/{pipeline}", view, [](Call& call) { return pipeline_json(call); },
           "A pipeline, as text and as JSON; in prod, its published version", kEnvironment},
          {"PUT", "/pipelines/{pipeline}", develop, save_pipeline, "Save it, unless someone has since that revision",
           "revision:integer!" + labels + kDraft},
          {"DELETE", "/pipelines/{pipeline}", develop, delete_pipeline, "Delete it, with its versions, runs and state",
           "", Route::Work::slow},
          {"POST", "/pipelines/{pipeline}/duplicate", develop, duplicate_pipeline, "Copy it", "name:string!"},
          {"GET", "/pipelines/{pipeline}/export", view, export_pipeline, "It as a file for the command line",
           kEnvironment}};
}

}  // namespace penstock::server
