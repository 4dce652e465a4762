#include "engine/attempt.h"

#include <fmt/chrono.h>
#include <algorithm>
#include <random>
#include <thread>

namespace penstock {
namespace {

constexpr size_t kUsualConcurrency = 4;

// We know a server's cores only if they are ours.
size_t target_cores(const Pipeline& pipeline) {
  const bool shares_machine = std::ranges::any_of(pipeline.steps, [](const Step& step) {
    const auto* output = std::get_if<OutputStep>(&step.options);
    return output != nullptr && output->endpoint && output->endpoint->is_loopback;
  });
  return shares_machine ? std::max(std::thread::hardware_concurrency(), 2U) : kUsualConcurrency;
}

// One lane more than cores keeps them all busy.
Settings choose_defaults(const Pipeline& pipeline) {
  Settings settings = pipeline.settings;
  if (settings.concurrency == 0) settings.concurrency = std::min(target_cores(pipeline) + 1, kUsualConcurrency);
  return settings;
}

std::string random_id() {
  std::random_device source;
  return fmt::format("{:08x}{:08x}", source(), source());
}

std::filesystem::path rejects_folder(const RunOptions& options, const std::string& run_id) {
  if (!options.rejects.empty()) return options.rejects;
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  return options.home / "rejects" / fmt::format("{:%Y%m%d-%H%M%S}-{}", now, run_id.substr(0, 6));
}

}  // namespace

Run::Run(const Pipeline& run_pipeline, const RunOptions& run_options, Progress& run_progress)
    : pipeline(run_pipeline),
      settings(choose_defaults(run_pipeline)),
      index_writers(pipeline.settings.concurrency == 0 ? target_cores(pipeline) : SIZE_MAX),
      options(run_options),
      progress(run_progress),
      id(random_id()),
      rejects(settings.max_rejects, progress, rejects_folder(options, id)) {}

void Run::notice(const std::string& text) {
  const std::scoped_lock lock(mutex_);
  if (noticed_.insert(text).second && options.notice) options.notice(text);
}

bool Run::is_worth_retrying(const Error& error) const {
  // A server that has never answered is more likely mistyped than down.
  if (error.kind() == ErrorKind::unreachable) return has_connected;
  return error.kind() == ErrorKind::transient || error.kind() == ErrorKind::contention;
}

Attempt::Attempt(Run& whole_run, std::chrono::milliseconds timeout, const std::stop_token& stop)
    : run(whole_run),
      watchdog(timeout),
      context{.watchdog = watchdog,
              .notice = [this](const std::string& text) { run.notice(text); },
              .token = fmt::format("penstock {}/{}.", run.id, run.earlier_tokens.size() + 1),
              .memory = run.settings.memory,
              .home = run.options.home},
      on_stop_(stop, [this] { watchdog.interrupt(); }) {
  for (const Step& step : run.pipeline.steps) {
    const auto* output = std::get_if<OutputStep>(&step.options);
    if (output != nullptr && output->endpoint) context.targets.push_back(*output->endpoint);
  }
}

Attempt::~Attempt() { run.earlier_tokens.push_back(context.token); }

void Attempt::evict_earlier_attempts(Catalog& catalog) const {
  try {
    for (const std::string& token : run.earlier_tokens) catalog.evict(token);
  } catch (const Error& error) {
    if (!is_refusal(error)) throw;  // otherwise those sessions end when the server notices that we have gone
  }
}

void Attempt::in_parallel(size_t count, const std::function<void(size_t)>& work) {
  std::once_flag first;
  std::exception_ptr failure;
  const auto guarded = [&](size_t index) {
    try {
      work(index);
    } catch (...) {
      std::call_once(first, [&] { failure = std::current_exception(); });
      // With a single worker there is nobody to stop here; an enclosing call stops its own once it has the cause.
      if (count > 1) watchdog.interrupt();
    }
  };
  {
    std::vector<std::jthread> threads;
    for (size_t index = 1; index < count; ++index) threads.emplace_back(guarded, index);
    if (count > 0) guarded(0);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace penstock
