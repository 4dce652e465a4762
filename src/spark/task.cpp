#include <fmt/format.h>
#include <algorithm>

#include "core/sleep.h"
#include "core/strings.h"
#include "engine/load_writer.h"
#include "engine/targets.h"
#include "pipeline/mistakes.h"
#include "spark/entries.h"
#include "spark/spark.h"

namespace penstock::spark {
namespace {

constexpr size_t kRejectBytesAtOnce = size_t{64} << 10;

class Try {
 public:
  Try(Line& line, Order order, size_t task)
      : line_(line),
        order_(std::move(order)),
        task_(task),
        step_(order_.pipeline.steps.back()),
        output_(std::get<OutputStep>(step_.options)),
        options_{.home = std::filesystem::temp_directory_path(),
                 .stop = stop_.get_token(),
                 .notice = [this](const std::string& text) { line_.tell(Notice{text}); }},
        run_(order_.pipeline, options_, progress_) {
    run_.rejects.forward([this](Rejected row) { set_aside(std::move(row)); });
  }

  Verdict run() {
    const std::jthread pulses([this](const std::stop_token& ended) { pulse(ended); });
    try {
      return in_context(step_.name, order_.table, [this] { return work(); });
    } catch (const Error& error) {
      return line_.await(Failed{error.parts()});
    } catch (const ChannelLost&) {
      throw;
    } catch (const std::exception& exception) {
      return line_.await(Failed{{.kind = ErrorKind::failed, .message = exception.what()}});
    }
  }

 private:
  void pulse(const std::stop_token& ended) {
    try {
      while (sleep_unless_stopped(kPulse, ended) && line_.ask<Verdict>(Pulse{counts()}) == Verdict::go) {
      }
    } catch (const ChannelLost&) {
      stop_.request_stop();
    }
    if (!ended.stop_requested()) stop_.request_stop();
  }

  [[nodiscard]] Counts counts() const { return {progress_.rows_read, progress_.bytes_read, progress_.rows_written}; }

  Verdict work() {
    if (const auto* rows = std::get_if<Fetched>(&order_.rows)) require_same_server(rows->endpoint);
    if (output_.endpoint) require_same_server(*output_.endpoint);
    Attempt attempt(run_);
    attempt.context.token = order_.token;
    Graph graph(attempt);
    const auto origins = open_entries(order_, attempt, line_, graph);
    const Feed feed = graph.feed_into(step_, 0);
    const auto sink = order_.binding ? open_output(output_, attempt.context) : nullptr;
    sink ? write(attempt, feed, *sink) : send_back(attempt, feed);
    send_rejects();
    const Verdict verdict = line_.await(Ready{counts(), progress_.steps.all(), sample_});
    if (verdict != Verdict::go) return verdict;
    if (sink && sink->traits().atomic_writes) sink->prepare_receipt();
    if (sink) sink->commit();
    return line_.ask<Verdict>(Committed{});  // if that is lost, this try must fail, so that another comes
  }

  void require_same_server(const Endpoint& endpoint) const {
    if (!endpoint.is_loopback || host_name() == order_.coordinator_host) return;
    throw mistake(fmt::format("on the executor's machine {}, {} is not the coordinator's server", host_name(),
                              endpoint.display()),
                  "name the server by an address that every machine can reach");
  }

  void write(Attempt& attempt, const Feed& feed, Sink& sink) {
    const Binding& binding = *order_.binding;
    Conformer conformer(feed.shape, binding, output_);
    TableWriter writer(run_, sink, binding, output_.batch,
                       {.step = step_.name, .table = order_.table, .shape = binding.written});
    sink.traits().atomic_writes ? sink.begin_with_receipt(std::to_string(task_)) : sink.begin();
    const Pump pump{.consume = [&](size_t /*lane*/, const Part& part, Batch& batch) {
      const Place place{.step = step_.name, .table = order_.table, .shape = feed.shape};
      if (!conform_good_rows(conformer, batch, part, place, run_.rejects)) return;
      if (sample_.witness.empty()) take_witness(binding.plan, conformer.written(), sample_);
      writer.write(conformer.written());
    }};
    pump.run(attempt, plan_parts(feed, 1));
    writer.flush();
  }

  void send_back(Attempt& attempt, const Feed& feed) {
    Request rows = PackedRows();
    const Pump pump{.consume = [&](size_t /*lane*/, const Part& /*part*/, Batch& batch) {
      pack_rows(batch, std::get<PackedRows>(rows));
      line_.tell(rows);
    }};
    pump.run(attempt, plan_parts(feed, 1));
  }

  void set_aside(Rejected row) {
    const auto is_from = [&](size_t side) {
      return row.fault.step == order_.entries[side].reader && row.fault.table == order_.entries[side].step;
    };
    if (std::ranges::any_of(order_.seen_sides, is_from)) return;
    unsent_bytes_ += row.line.size();
    unsent_.rows.push_back(std::move(row));
    if (unsent_bytes_ >= kRejectBytesAtOnce) send_rejects();
  }

  void send_rejects() {
    if (std::exchange(unsent_bytes_, 0) > 0) line_.tell(std::exchange(unsent_, {}));
  }

  Line& line_;
  const Order order_;
  size_t task_;
  const Step& step_;
  const OutputStep& output_;
  std::stop_source stop_;
  RunOptions options_;
  Progress progress_;
  Run run_;
  Commit sample_;
  SetAside unsent_;
  size_t unsent_bytes_ = 0;
};

}  // namespace

void run_task(std::istream& ticket) {
  std::string host, key;
  int port = 0;
  Join join;
  if (!(ticket >> host >> port >> key >> join.job >> join.task) || !from_hex(key))
    throw mistake("this command is for Spark's executors", "see penstock run --help");
  Line line(host, port, *from_hex(key));
  Verdict verdict = line.await(join);
  if (verdict == Verdict::go) verdict = Try(line, line.take_order(), join.task).run();
  // The cause may quote a row, so it stays out of Spark's logs.
  if (verdict == Verdict::fail)
    throw Error(ErrorKind::failed, "the task has failed, and the coordinator has the cause");
}

}  // namespace penstock::spark
