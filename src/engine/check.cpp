#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "connectors/registry.h"
#include "core/sleep.h"
#include "core/strings.h"
#include "engine/conformer.h"
#include "engine/engine.h"
#include "engine/increments.h"
#include "engine/narrowing.h"
#include "engine/targets.h"

namespace penstock {
namespace {

constexpr std::chrono::seconds kScanTime{10};
constexpr size_t kSamples = 3;

class Checker {
 public:
  Checker(const Pipeline& pipeline, const RunOptions& options) : run_(pipeline, options, progress_) {
    run_.rejects.divert([this](const Error& fault, bool /*is_first_of_row*/) {
      Offenders& found = offenders_[{fault.parts().step, fault.parts().table, fault.parts().column}];
      const std::string& key = fault.parts().key;
      if (++found.count <= kSamples)
        found.samples.push_back(key.empty() ? fault.parts().message : key + ": " + fault.parts().message);
    });
  }

  std::vector<Error> check() && {
    Attempt attempt(run_);
    Graph graph(attempt, false);
    std::deque<OutputState> states;
    std::deque<Output> outputs;
    std::set<std::string> broken;
    for (const Step& step : run_.pipeline.steps) {
      const bool is_cut_off = std::ranges::any_of(
          step.from, [&](const std::string& name) { return broken.contains(run_.pipeline.step(name).name); });
      const bool works = noting_problems(step.name, "", [&] {
        if (const auto* output = std::get_if<OutputStep>(&step.options)) {
          if (is_cut_off) return void(open_output(*output, attempt.context));
          check_loads(outputs.emplace_back(attempt, graph, step, states.emplace_back()));
        } else if (step.from.empty()) {
          graph.input(step).check();
        }
      });
      if (is_cut_off || !works) broken.insert(step.name);
    }
    if (broken.empty()) noting_problems("", "", [&] { const Increments checked(run_, graph, outputs); });
    scan(attempt, outputs);
    report_offenders();
    return std::move(problems_);
  }

 private:
  struct Offenders {
    size_t count = 0;
    Names samples;
  };
  using Where = std::array<std::string, 3>;  // step, table and column

  bool noting_problems(const std::string& step, const std::string& table, const std::function<void()>& work) {
    try {
      in_context(step, table, work);
      return true;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::cancelled) throw;
      const auto same = [&](const Error& other) { return std::string_view(other.what()) == error.what(); };
      if (std::ranges::none_of(problems_, same)) problems_.push_back(error);
      return false;
    }
  }

  void check_loads(Output& output) {
    for (const Load& load : output.loads()) {
      Binding& binding = bindings_[&load] = load.binding();
      if (binding.sources.empty()) continue;  // its `before` SQL is expected to create the table
      noting_problems(output.step().name, load.name().display(), [&] {
        output.sink().check_privileges(binding.plan, output.options().mode, load.target().has_value());
        const CreateOptions create = output.options().create.value_or(CreateOptions());
        if (const auto made = load.target() ? std::nullopt : output.sink().foresee(binding.plan.table, create)) {
          binding = bind(load.feed().shape, *made, output.options());
          return;
        }
        // A target without SQL has no privileges to try, but may be unable to make a table of these fields.
        const Dialect* dialect = find_dialect(output.options().system);
        if (!load.target() && dialect != nullptr && !dialect->takes_sql() && !output.sink().traits().transactions)
          describe_creation(*dialect, binding.plan.table, create);
      });
      for (size_t i = 0; i < binding.sources.size(); ++i) {
        const Field& from = load.feed().shape.fields[binding.sources[i]];
        const Field& to = binding.plan.fields[i];
        if (const char* risk = narrowing(from, to)) {
          risks_[{output.step().name, load.name().display(), to.name}] =
              fmt::format("a value of {} could {}, which the target's {} would reject", to_string(from.type), risk,
                          to_string(to.type));
        }
      }
    }
  }

  // Runs the rows up to the point of writing, for a limited time.
  void scan(Attempt& attempt, std::deque<Output>& outputs) {
    const std::jthread timer([&](const std::stop_token& stop) {
      if (sleep_unless_stopped(kScanTime, stop)) attempt.watchdog.interrupt();
    });
    try {
      for (Output& output : outputs) {
        for (const Load& load : output.loads()) {
          if (load.binding().sources.empty()) continue;
          if (!noting_problems(output.step().name, "", [&] { scan_load(attempt, output, load); })) return;
        }
      }
      is_complete_ = true;
    } catch (const Error&) {
      if (run_.options.stop.stop_requested()) throw;
    }
  }

  void scan_load(Attempt& attempt, const Output& output, const Load& load) {
    Conformer conformer(load.feed().shape, bindings_.at(&load), output.options());
    const Place place{.step = output.step().name, .table = load.name().display(), .shape = load.feed().shape};
    const Pump pump{.consume = [&](size_t /*lane*/, const Part& /*part*/, Batch& batch) {
      apply_to_good_rows(batch, [&] { conformer.apply(batch); }, [&] { run_.rejects.take(place, batch); });
    }};
    pump.run(attempt, whole_parts(load.feed()));
  }

  void report_offenders() {
    const std::string scope = is_complete_ ? "" : fmt::format(" among the first {} rows", progress_.rows_read.load());
    for (const auto& [where, found] : offenders_) {
      const std::string text =
          fmt::format("{} {} rejected{}. {}", found.count, found.count == 1 ? "value would be" : "values would be",
                      scope, join(found.samples, "; "));
      const Error problem = Error(ErrorKind::data, text)
                                .step(where[0])
                                .table(where[1])
                                .column(where[2])
                                .hint("correct the values or widen the column, or set settings.max_rejects");
      run_.settings.max_rejects.allows_any() ? run_.notice(problem.what()) : problems_.push_back(problem);
    }
    for (const auto& [where, risk] : risks_) {
      if (!offenders_.contains(where))
        run_.notice(fmt::format("step {}, table {}, column {}: {}; there is none{}", where[0], where[1], where[2], risk,
                                is_complete_ ? " now" : scope));
    }
  }

  Progress progress_;
  Run run_;
  std::vector<Error> problems_;
  std::map<const Load*, Binding> bindings_;  // to the target as it is, or as it would be made
  std::map<Where, std::string> risks_;
  std::map<Where, Offenders> offenders_;
  bool is_complete_ = false;
};

}  // namespace

std::vector<Error> check_pipeline(const Pipeline& pipeline, const RunOptions& options) {
  return Checker(pipeline, options).check();
}

}  // namespace penstock
