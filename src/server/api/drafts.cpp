// What the editor asks about a pipeline that need not be saved, or finished.
#include "server/drafts.h"

#include "pipeline/field_list.h"
#include "pipeline/values.h"
#include "server/api/pipelines.h"
#include "server/child.h"
#include "server/cron.h"
#include "server/jobs.h"
#include "server/mapping_types.h"

namespace penstock::server {
namespace {

constexpr std::chrono::minutes kDdlLimit{10};

Job job_for(const Call& call, std::string text) {
  return {.project_id = call.project["id"].integer(),
          .environment = call.environment,
          .text = std::move(text),
          .params = call["params"],
          .wall_clock = local_wall_clock(call.platform.now())};
}

Json convert(Call& call) {
  const std::string text = normalize_text(draft_text(call));
  std::vector<Problem> problems;
  const Node node = parse_document(text, problems);
  if (problems.empty() && node.kind != Node::Kind::map)
    problems.push_back({.message = "a pipeline is a map with 'steps'"});
  return {{"document", document_of(text)}, {"text", text}, {"problems", locate_problems(problems, text, node)}};
}

Json parse_fields(Call& call) {
  constexpr const char* kForms[] = {"json", "text", "ddl"};
  Scope scope = {.parameters = Parameters(Confinement{}), .key = "fields"};
  const auto specs = values::field_list().read({.kind = Node::Kind::scalar, .text = call["text"].text()}, scope);
  if (!scope.problems.empty()) throw invalid("text", scope.problems[0].message).with("hint", scope.problems[0].hint);
  Json fields = Json::array();
  for (const FieldSpec& field : specs) {
    fields.push({{"name", field.name},
                 {"type", field.type_name},
                 {"mapType", field.type ? mapping_type(*field.type) : ""},
                 {"comment", field.comment},
                 {"key", field.is_key}});
  }
  const FieldListForm form = form_of(without_heading(with_plain_spaces(normalize_text(call["text"].text()))));
  return {{"form", kForms[static_cast<size_t>(form)]}, {"fields", fields}};
}

Json validate(Call& call) {
  Job job = job_for(call, draft_text(call));
  const Json declared = document_of(job.text)["params"];
  Json parameters = Json::array();
  for (const std::string& name : declared.names()) parameters.push({{"name", name}, {"default", declared[name]}});
  job.params = with_stand_in_values(job.text, job.params);
  const Plan plan(call.platform, job);
  return {{"problems", plan.problems()},
          {"needs", unmet_needs(call.platform, call.running_account(call.environment), plan.needs())},
          {"parameters", parameters}};
}

Json readable_document(const Call& call) {
  const std::string text = draft_text(call);
  Json document = document_of(text);
  if (document.is_null()) Plan(call.platform, job_for(call, text)).require_complete();
  return document;
}

// Has a worker look at one step. Only it and those before it need be complete.
Json inspect(Call& call, const char* operation, const Json& document, const Names& on_target,
             std::chrono::seconds limit = std::chrono::seconds(60)) {
  Job job = job_for(call, yaml_of(up_to_step(document, call["step"].text())));
  job.is_fragment = true;
  job.output_permissions = on_target;
  return ask_worker(call.platform.folders,
                    Plan(call.platform, job)
                        .admit(call.account())
                        .merge(call.only({"step", "rows", "profile", "sql"}))
                        .set("operation", operation),
                    limit);
}

// For an output, the rows that reach it.
Json inspect_rows(Call& call, const char* operation) {
  const Json document = readable_document(call), &step = find_step(document, call["step"].text());
  if (step["type"] == "output") {
    const Json& from = step["from"].empty() ? step["from"] : step["from"].items().front();
    if (from.text().empty()) throw invalid("step", "the output reads from no step yet");
    call.given.set("step", from);
  }
  return inspect(call, operation, document, {});
}

Json preview(Call& call) {
  call.given.set("rows", call.within("rows", 1, 1000, 50));
  return inspect_rows(call, "preview");
}

Json check(Call& call) {
  const Plan plan(call.platform, job_for(call, draft_text(call)));
  if (!plan.problems().empty()) return {{"problems", plan.problems()}, {"notices", Json::array()}};
  // Under a home that no run has, so that nothing of a run's is taken for the draft's.
  return ask_worker(
      call.platform.folders,
      plan.admit(call.account()).merge(state_of(call.platform.folders, 0, call.environment)).set("operation", "check"));
}

Json execute_ddl(Call& call) {
  const Json document = readable_document(call);
  const Json& source = find_step(document, call["step"].text())["connection"];
  const std::string detail = call.environment + ": " + call["sql"].text();
  try {
    Json result = inspect(call, "execute", document, {"execute"}, kDdlLimit);
    call.audit("ddl", source, detail);
    return result;
  } catch (const Refusal& refused) {
    if (refused.status == 422) call.audit("ddl.failed", source, detail);
    throw;
  }
}

}  // namespace

Routes draft_routes() {
  using enum Access;
  constexpr auto kSlow = Route::Work::slow;
  const std::string draft = kDraft + kEnvironment + " params:object", at_step = "step:string!" + draft;
  return {
      {"POST", "/convert", user, convert, "A pipeline's text as JSON, or the reverse", kDraft, kSlow},
      {"POST", "/fields/parse", user, parse_fields, "The fields in pasted JSON, TEXT or DDL", "text:string!", kSlow},
      {"POST", "/projects/{project}/validate", view, validate, "A draft's problems by step, without connecting", draft,
       kSlow},
      {"POST", "/projects/{project}/fields", run, [](Call& call) { return inspect_rows(call, "fields"); },
       "The fields that leave a step, or reach an output", at_step, kSlow},
      {"POST", "/projects/{project}/preview", run, preview, "The first rows there; writes nothing",
       at_step + " rows:integer", kSlow},
      {"POST", "/projects/{project}/mapping", run,
       [](Call& call) { return inspect(call, "mapping", readable_document(call), {"write"}); },
       "An output's pairs of fields, and which could lose data", at_step, kSlow},
      {"POST", "/projects/{project}/check", run, check, "Connect, and find all that would stop a run", draft, kSlow},
      {"POST", "/projects/{project}/ddl", run,
       [](Call& call) { return inspect(call, "ddl", readable_document(call), {}, kDdlLimit); },
       "The CREATE TABLE for an output", at_step + " profile:boolean", kSlow},
      {"POST", "/projects/{project}/ddl/execute", run, execute_ddl, "Run it, as edited; needs the execute permission",
       at_step + " sql:string!", kSlow}};
}

}  // namespace penstock::server
