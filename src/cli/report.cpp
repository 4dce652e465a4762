#include "cli/report.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "pipeline/scope.h"

namespace penstock::cli {
namespace {

using Json = nlohmann::ordered_json;

const char* name_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::invalid:
      return "invalid";
    case ErrorKind::denied:
      return "denied";
    case ErrorKind::data:
      return "data";
    case ErrorKind::unreachable:
      return "unreachable";
    case ErrorKind::contention:
      return "contention";
    case ErrorKind::transient:
      return "transient";
    case ErrorKind::cancelled:
      return "cancelled";
    case ErrorKind::failed:
      break;
  }
  return "failed";
}

const char* status_of(const Error& error) {
  return error.kind() == ErrorKind::invalid || error.kind() == ErrorKind::cancelled ? name_of(error.kind()) : "failed";
}

int exit_status(const Error& error) { return error.kind() == ErrorKind::invalid ? kInvalid : kFailed; }

Json to_json(const Error& error) {
  const Error::Parts& parts = error.parts();
  Json json = {{"kind", name_of(parts.kind)}, {"message", parts.message}};
  for (const auto& [name, value] : {std::pair{"step", parts.step},
                                    {"table", parts.table},
                                    {"column", parts.column},
                                    {"key", parts.key},
                                    {"code", parts.code},
                                    {"hint", parts.hint}}) {
    if (!value.empty()) json[name] = value;
  }
  return json;
}

Json summary(const char* status, const Progress& progress) {
  return {{"status", status},
          {"rows_read", progress.rows_read.load()},
          {"rows_written", progress.rows_written.load()},
          {"rows_rejected", progress.rows_rejected.load()},
          {"rows_committed", progress.rows_committed.load()},
          {"bytes_read", progress.bytes_read.load()},
          {"tables", progress.tables_done.load()},
          {"tables_created", progress.tables_created.load()},
          {"retries", progress.retries.load()}};
}

void say_error(Console& console, const Error& error) {
  const std::string& hint = error.parts().hint;
  console.say(std::string("error: ") + error.what() + (hint.empty() ? "" : "\nhint: " + hint));
}

std::string success_line(const Progress& progress, double seconds) {
  std::string line =
      "Wrote " + format_count(progress.rows_written, "row") + " to " + format_count(progress.tables_done, "table");
  if (progress.tables_created > 0) line += " (" + format_count(progress.tables_created) + " created)";
  line += " in " + format_seconds(seconds);
  if (seconds >= 1)
    line += ", " + format_count(std::llround(static_cast<double>(progress.rows_written) / seconds)) + " rows/s";
  if (progress.retries > 0) line += ", after " + format_count(progress.retries, "failed attempt");
  return line + ".";
}

std::string failure_line(const Progress& progress, double seconds, const Error& error) {
  const int64_t kept = progress.rows_committed;
  return (error.kind() == ErrorKind::cancelled ? "Stopped after " : "Failed after ") + format_seconds(seconds) + ". " +
         (kept == 0 ? "No rows were committed."
                    : format_count(kept, "row") + (kept == 1 ? " stays" : " stay") + " committed.");
}

}  // namespace

void print_json(const Json& json) { Console::print(json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n"); }

Error to_error(const std::exception& exception) {
  const auto* error = dynamic_cast<const Error*>(&exception);
  return error != nullptr ? *error : Error(ErrorKind::failed, exception.what());
}

int report_failure(Console& console, const Error& error) {
  say_error(console, error);
  if (console.json()) {
    Json json = summary(status_of(error), Progress());
    json["error"] = to_json(error);
    print_json(json);
  }
  return exit_status(error);
}

int report_findings(Console& console, const std::vector<Finding>& findings) {
  Json problems = Json::array();
  for (const auto& [origin, position, error] : findings) {
    Json& problem = problems.emplace_back(to_json(error));
    problem["origin"] = origin;
    std::string place = origin;
    if (position) {
      place += ":" + std::to_string(position->line) + ":" + std::to_string(position->column);
      problem["position"] = {{"line", position->line}, {"column", position->column}};
    }
    const std::string& hint = error.parts().hint;
    console.say(place + ": error: " + error.what() + (hint.empty() ? "" : "; " + hint));
  }
  const char* ending = findings.size() >= kMaxProblems ? " found; there may be more." : " found.";
  if (findings.size() > 1) console.say(format_count(std::ssize(findings), "problem") + ending);
  if (console.json()) {
    Json json = summary(findings.empty() ? "ok" : "invalid", Progress());
    if (!findings.empty()) json["error"] = problems.front();
    json["problems"] = std::move(problems);
    print_json(json);
  }
  return findings.empty() ? kDone : kInvalid;
}

int report_run(Console& console, const RunResult& result) {
  const auto& [progress, seconds, notices, error] = result;
  if (error) say_error(console, *error);
  console.say(error ? failure_line(progress, seconds, *error) : success_line(progress, seconds));
  const bool has_rejects = progress.rows_rejected > 0 && !progress.rejects.empty();
  if (has_rejects)
    console.say("Set " + format_count(progress.rows_rejected, "bad row") + " aside in " + progress.rejects.string());
  if (console.json()) {
    Json json = summary(error ? status_of(*error) : "ok", progress);
    json["seconds"] = std::round(seconds * 1000) / 1000;
    json["notices"] = notices;
    if (has_rejects) json["rejects"] = progress.rejects.string();
    if (error) json["error"] = to_json(*error);
    print_json(json);
  }
  return error ? exit_status(*error) : kDone;
}

void report_tables_as_json(const std::vector<Table>& tables) {
  Json list = Json::array();
  for (const Table& table : tables) {
    list.push_back(
        {{"space", table.name.space}, {"name", table.name.name}, {"rows", table.rows}, {"bytes", table.bytes}});
  }
  print_json({{"status", "ok"}, {"tables", std::move(list)}});
}

}  // namespace penstock::cli
