#include "cli/running.h"

#include <pwd.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdlib>
#include <thread>

#include "cli/progress_bar.h"
#include "core/strings.h"
#include "datax/job.h"
#include "pipeline/mistakes.h"
#include "spark/spark.h"
#include "stream/definition.h"
#include "stream/stream.h"

namespace penstock::cli {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostNotices = 10'000;  // in a summary; a stream may run for years

fs::path path_from(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

// A thread waits for the signals, because a handler may not run the stop callbacks.
std::stop_token stop_on_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::stop_source source;
  std::thread([signals, source] {
    int received = 0;
    sigwait(&signals, &received);
    std::thread([stopper = source]() mutable { stopper.request_stop(); }).detach();  // a callback may block
    sigwait(&signals, &received);
    std::_Exit(kFailed);
  }).detach();
  return source.get_token();
}

Error with_bad_row_hint(const Error& error, const Loaded& loaded) {
  if (error.kind() != ErrorKind::data || loaded.bad_row_hint.empty() ||
      loaded.pipeline.settings.max_rejects.allows_any())
    return error;
  const Error::Parts& parts = error.parts();
  return Error(parts.kind, parts.message)
      .step(parts.step)
      .table(parts.table)
      .column(parts.column)
      .key(parts.key)
      .code(parts.code)
      .hint(loaded.bad_row_hint);
}

std::optional<spark::SparkOptions> spark_options(const Given& given) {
  if (!given.has("--spark")) {
    if (given.has("--spark-conf")) throw mistake("--spark-conf applies only with --spark");
    return std::nullopt;
  }
  spark::SparkOptions spark{.master = given.one("--spark")};
  if (spark.master.empty()) throw mistake("--spark takes a master, such as yarn or spark://HOST:7077");
  for (const std::string& setting : given.all("--spark-conf")) {
    const size_t equals = setting.find('=');
    if (!setting.starts_with("spark.") || equals == std::string::npos)
      throw mistake("--spark-conf takes NAME=VALUE, and the name starts with spark.");
    spark.settings.emplace_back(setting.substr(0, equals), setting.substr(equals + 1));
  }
  return spark;
}

}  // namespace

Argument parameter_argument() {
  return {"--param", "NAME=VALUE", "Set ${NAME}, also as \"-DNAME=VALUE ...\". May be repeated",
          Argument::Count::repeated, "-p"};
}
Argument bizdate_argument() { return {"--bizdate", "YYYYMMDD", "The business day (default: yesterday)"}; }
Argument restart_argument() { return {"--restart", "", "Start over instead of resuming a run or a stream"}; }
Argument json_argument() { return {"--json", "", "Print the result as one JSON object"}; }

Argument until_argument() {
  return {"--until", "caught-up", "End a stream once it has applied all that is committed by now"};
}

size_t count_argument(const Given& given, const std::string& name, size_t otherwise) {
  constexpr int64_t kMost = 1'000'000;
  if (!given.has(name)) return otherwise;
  const int64_t count = to_integer(given.one(name));
  if (count < 1 || count > kMost || std::to_string(count) != given.one(name))
    throw mistake(name + " takes a number from 1 to " + std::to_string(kMost));
  return count;
}

Arguments pipeline_arguments(const Given& given) {
  Arguments arguments;
  for (const std::string& assignment : given.all("--param")) {
    if (trim(assignment).starts_with("-D")) {
      arguments.append_range(datax::parse_definitions(assignment));
      continue;
    }
    const size_t equals = assignment.find('=');
    // Not quoted: MySQL's own client takes a password after -p.
    if (equals == std::string::npos) throw mistake("-p takes NAME=VALUE");
    arguments.emplace_back(assignment.substr(0, equals), assignment.substr(equals + 1));
  }
  if (given.has("--bizdate")) arguments.emplace_back("bizdate", given.one("--bizdate"));
  return arguments;
}

Loaded load_given(const Given& given, Purpose purpose) {
  const fs::path file = given.one("FILE");
  const Arguments arguments = pipeline_arguments(given);
  const std::string bytes = read_document(file);
  Loaded loaded = datax::is_job(bytes) ? datax::load_job(bytes, arguments, purpose)
                                       : load_text(bytes, fs::absolute(file).parent_path(), arguments, purpose);
  if (loaded.pipeline.name.empty()) loaded.pipeline.name = file.stem();
  return loaded;
}

std::vector<Finding> findings_in(const Loaded& loaded, const std::string& file) {
  std::vector<Finding> findings;
  findings.reserve(loaded.problems.size());
  for (const Problem& problem : loaded.problems) {
    findings.push_back({file, position_in(loaded.source, problem.at), mistake(problem.message, problem.hint)});
  }
  return findings;
}

Finding finding_at_step(const Loaded& loaded, const std::string& file, const Error& error) {
  for (const Node& step : loaded.document.find("steps")->items) {
    if (step.find("name")->text == error.parts().step) return {file, position_in(loaded.source, step.at), error};
  }
  return {file, std::nullopt, error};
}

std::vector<Finding> offline_findings(const Loaded& loaded, const Given& given) {
  std::vector<Finding> findings = findings_in(loaded, given.one("FILE"));
  if (!findings.empty() || !given.has("--spark")) return findings;
  for (const Error& error : spark::find_obstacles(loaded.pipeline))
    findings.push_back(finding_at_step(loaded, given.one("FILE"), error));
  return findings;
}

fs::path state_folder() {
  if (const fs::path home = path_from("PENSTOCK_HOME"); !home.empty()) return fs::absolute(home);
  if (const fs::path state = path_from("XDG_STATE_HOME"); state.is_absolute()) return state / "penstock";
  fs::path home = path_from("HOME");
  const passwd* account = home.empty() ? getpwuid(getuid()) : nullptr;
  if (account != nullptr) home = account->pw_dir;
  if (home.empty()) throw mistake("there is no folder for checkpoints", "set PENSTOCK_HOME");
  return home / ".local/state/penstock";
}

RunOptions engine_options(Console& console) {
  return {.home = state_folder(), .stop = stop_on_signals(), .notice = [&console](const std::string& text) {
            console.say("notice: " + text);
          }};
}

int execute(const Loaded& loaded, const Given& given, Console& console) {
  const bool is_stream = loaded.pipeline.mode == RunMode::stream;
  if (given.has("--until") && !is_stream) throw mistake("--until applies only to a stream");
  if (given.has("--until") && given.one("--until") != "caught-up") throw mistake("--until takes caught-up");
  const std::optional<spark::SparkOptions> spark = spark_options(given);
  const auto start = std::chrono::steady_clock::now();
  Progress progress;
  RunResult result = {.progress = progress};
  std::mutex notices_mutex;
  RunOptions options = engine_options(console);
  options.restart = given.has("--restart");
  options.until_caught_up = given.has("--until");
  options.notice = [&, say = options.notice](const std::string& text) {
    const std::scoped_lock lock(notices_mutex);
    if (result.notices.size() < kMostNotices) result.notices.push_back(text);
    say(text);
  };
  for (const std::string& notice : loaded.notices) options.notice(notice);
  try {
    const std::jthread bar = show_progress(console, progress);
    if (spark) {
      spark::run_on_spark(loaded.pipeline, *spark, options, progress);
    } else {
      (is_stream ? run_stream : run_pipeline)(loaded.pipeline, options, progress);
    }
  } catch (const std::exception& exception) {
    result.error = with_bad_row_hint(to_error(exception), loaded);
  }
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return report_run(console, result);
}

std::string step_argument(const Given& given, const Pipeline& pipeline) {
  if (given.has("--step")) return given.one("--step");
  Names outputs;
  for (const Step& step : pipeline.steps) {
    if (std::holds_alternative<OutputStep>(step.options)) outputs.push_back(step.name);
  }
  if (outputs.size() != 1) throw mistake("--step is required unless there is just one output", suggest("", outputs));
  return outputs.front();
}

int drop_and_report(const Pipeline& pipeline, Console& console) {
  const RunOptions options = engine_options(console);
  const bool is_known = exists(stream::state_folder(pipeline, options.home));
  drop_stream(pipeline, options);
  console.say(is_known ? "Dropped the stream " + pipeline.name + "."
                       : options.home.string() + " held no stream " + pipeline.name +
                             ". Any replication slot made for this pipeline is dropped.");
  return report_findings(console, {});
}

}  // namespace penstock::cli
