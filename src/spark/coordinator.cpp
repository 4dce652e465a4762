#include <unistd.h>

#include <fmt/chrono.h>

#include "core/strings.h"
#include "spark/job.h"
#include "spark/rules.h"
#include "spark/spark.h"

namespace penstock::spark {
namespace {

// The rows that tasks have sent back. Each source table is a piece, and each of its tasks a split.
class Collected : public Origin {
 public:
  Collected(std::unique_ptr<RowFile> file, const Division& division, const Referee& referee, const Table& shape)
      : file_(std::move(file)) {
    replays = true;
    for (size_t task = 0; task < division.size(); ++task) {
      const Scan& scan = division.scan_of(task);
      if (task == 0 || &scan != &division.scan_of(task - 1)) {
        pieces.push_back({.scan = {.table = {.name = scan.table.name}, .fields = shape.fields}});
        splits_.emplace_back();
      }
      splits_.back().push_back({.lower = {std::to_string(task)}});
      chunks_.push_back(referee.rows_of(task));
    }
  }

  std::vector<Split> plan(size_t piece, size_t /*lanes*/, bool /*stable*/) override { return splits_[piece]; }

  std::span<const std::unique_ptr<Reader>> readers(size_t wanted, const std::string& /*owner*/) override {
    const auto fetch = [this](const Scan& /*scan*/, const Split& split, size_t number, PackedRows& out) {
      const std::vector<RowFile::Chunk>& chunks = chunks_[to_integer(split.lower.front())];
      if (number < chunks.size()) file_->read(chunks[number], out);
      return number < chunks.size();
    };
    while (readers_.size() < wanted) readers_.push_back(std::make_unique<PackedReader>(fetch));
    return readers_;
  }

 private:
  std::unique_ptr<RowFile> file_;
  std::vector<std::vector<Split>> splits_;           // by piece
  std::vector<std::vector<RowFile::Chunk>> chunks_;  // by task
  std::vector<std::unique_ptr<Reader>> readers_;
};

class SparkCluster : public Cluster {
 public:
  SparkCluster(const SparkOptions& spark, std::filesystem::path log) : spark_(spark), log_(std::move(log)) {}

  // Spark starts only once the databases have answered.
  void check(const Run& run, Graph& graph) override {
    check_joins(run, graph);
    if (!driver_) driver_.emplace(spark_, run.pipeline, log_);
  }

  Commit fill(const Work& work, Sink& sink, const Binding& binding) override {
    Division division(work);
    division.plan();
    return Job(session(work.attempt), work, division, {.sink = &sink, .binding = &binding}).run().result();
  }

  std::unique_ptr<Origin> collect(const Work& work) override {
    Division division(work);
    if (division.is_idle()) {
      work.attempt.run.notice(fmt::format("that leaves Spark nothing to do for step {}", work.step.name));
      return nullptr;
    }
    division.plan();
    auto file = std::make_unique<RowFile>();
    Job job(session(work.attempt), work, division, {.file = file.get()});
    const Referee& referee = job.run();
    return std::make_unique<Collected>(std::move(file), division, referee, work.feed.shape);
  }

 private:
  Session& session(Attempt& attempt) {
    if (session_) return *session_;
    const Driver::Application application = driver_->await_start(attempt.watchdog);
    attempt.run.notice(fmt::format("running as Spark application {}{}", application.id,
                                   application.ui.empty() ? "" : ": " + application.ui));
    return session_.emplace(*driver_, application, Socket::listen_on(application.bind_address, application.port));
  }

  const SparkOptions& spark_;
  std::filesystem::path log_;
  std::optional<Driver> driver_;
  std::optional<Session> session_;
};

}  // namespace

void run_on_spark(const Pipeline& pipeline, const SparkOptions& spark, RunOptions options, Progress& progress) {
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  const std::filesystem::path log = options.home / "spark" / fmt::format("{:%Y%m%d-%H%M%S}-{}.log", now, getpid());
  SparkCluster cluster(spark, log);
  options.cluster = &cluster;
  run_pipeline(pipeline, options, progress);
  std::error_code absent;
  remove(log, absent);
}

}  // namespace penstock::spark
