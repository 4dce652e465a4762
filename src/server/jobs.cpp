#include "server/jobs.h"

#include <fmt/format.h>
#include <algorithm>

#include "core/calendar.h"
#include "pipeline/mistakes.h"
#include "server/drafts.h"
#include "server/reading_sql.h"
#include "server/sources.h"

namespace penstock::server {

Loaded load_request(const Json& request, std::function<Endpoint(const std::string&)> source) {
  Arguments arguments;
  for (const std::string& name : request["params"].names()) {
    const Json& value = request["params"][name];
    if (!value.is_null()) arguments.emplace_back(name, value.kind() == Json::Kind::text ? value.text() : value.dump());
  }
  const Confinement confinement = {.source = std::move(source),
                                   .scheduled = request["wall_clock"].integer() * 1000 + kUnixEpochDays * kMicrosPerDay,
                                   .pins_day = request["pins_day"].flag(),
                                   .is_fragment = request["is_fragment"].flag()};
  return load_confined(request["text"].text(), request["uploads"].text(), arguments, confinement);
}

Plan::Plan(Platform& platform, Job job) : platform_(platform), job_(std::move(job)) {
  request_ = {{"text", job_.text},
              {"params", job_.params},
              {"wall_clock", job_.wall_clock},
              {"pins_day", job_.pins_day},
              {"is_fragment", job_.is_fragment},
              {"root", platform.folders.root.string()},
              {"uploads", platform.uploads(job_.project_id, job_.environment).string()}};
  Loaded loaded;
  try {
    loaded = load_request(request_, [this](const std::string& name) { return stand_in(name); });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::invalid) throw;
    loaded.problems.push_back({.message = error.parts().message, .hint = error.parts().hint});  // with a parameter
  }
  problems_ = locate_problems(loaded.problems, loaded.source, loaded.document);
  wall_clock_ = (loaded.scheduled - kUnixEpochDays * kMicrosPerDay) / 1000;
  is_stream_ = loaded.pipeline.mode == RunMode::stream;
  for (const Step& step : loaded.pipeline.steps) {
    const auto* input = std::get_if<InputStep>(&step.options);
    const auto* output = std::get_if<OutputStep>(&step.options);
    if (input != nullptr && input->endpoint) weigh_input(step.name, *input);
    reads_files_ |= input != nullptr && !input->endpoint;
    reads_files_ |= output != nullptr && !output->endpoint && job_.output_permissions.has_value();  // to verify it
    if (output == nullptr || !output->endpoint) continue;
    const bool runs_sql = output->create || output->add_columns || !output->before.empty() || !output->after.empty();
    need(output->endpoint->user,
         job_.output_permissions.value_or(runs_sql ? Names{"write", "execute"} : Names{"write"}));
  }
}

// The source's name travels as the user. The password is of the form that every kind of key may have.
Endpoint Plan::stand_in(const std::string& name) {
  if (!sources_.has(name)) {
    const Json source = platform_.store.row("SELECT id, name, system FROM sources WHERE name = ?", {name});
    if (source.is_null()) {
      if (name.contains(':')) throw mistake("this takes the name of a data source", "register the address as one");
      throw mistake("there is no data source " + shown(name), "create one of that name, or choose another");
    }
    require_connection(platform_.store, source, job_.environment);
    sources_.set(name, source);
  }
  const std::string& system = sources_[name]["system"].text();
  need(name, find_dialect(system) == nullptr ? Names{"read"} : Names());
  return {.system = system, .user = name, .password = std::string(32, '0'), .options = {{"url", "https://source"}}};
}

void Plan::need(const std::string& source, const Json& permissions) {
  auto entry = std::ranges::find(needs_.items(), source, [](const Json& each) { return each["source"].text(); });
  if (entry == needs_.items().end()) {
    needs_.push({{"source_id", sources_[source]["id"]}, {"source", source}, {"environment", job_.environment}});
    entry = needs_.items().end() - 1;
  }
  Json all = all_permissions();
  std::erase_if(all.items(),
                [&](const Json& one) { return !permissions.contains(one) && !(*entry)["permissions"].contains(one); });
  entry->set("permissions", all);
}

void Plan::weigh_input(const std::string& step, const InputStep& input) {
  const Dialect& dialect = *find_dialect(input.endpoint->system);
  need(input.endpoint->user, Names{"read"});
  for (const std::string* sql : {&input.query, &input.filter}) {
    if (sql->empty() || !dialect.takes_sql()) continue;
    try {
      require_reading_sql(*sql, sql == &input.query, dialect);
      if (could_still_write(*sql, dialect)) need(input.endpoint->user, Names{"execute"});
    } catch (const Error& error) {
      problems_.push(error_json(error).set("step", step).set("option", sql == &input.query ? "query" : "filter"));
    }
  }
}

void Plan::require_complete() const {
  if (problems_.empty()) return;
  const Json& first = problems_.items().front();
  throw refusal(400, first["message"].text())
      .with("step", first["step"])
      .with("hint", first["hint"])
      .beside("problems", problems_);
}

Json Plan::admit(const Account& account) const {
  require_complete();
  require_needs(platform_, account, needs_);
  Json sources = Json::object();
  for (const Json& each : needs_.items())
    sources.set(each["source"].text(), source_for_worker(platform_, each["source_id"].integer(), job_.environment));
  return Json(request_).set("sources", sources);
}

Json state_of(const Folders& folders, const Json& pipeline_id, const std::string& environment) {
  // By id, so that a stream stays the same one when its pipeline is renamed.
  const std::string name = fmt::format("pipeline_{}_{}", pipeline_id.integer(), environment);
  return {{"name", name}, {"home", (folders.state / name).string()}};
}

}  // namespace penstock::server
