#include "server/run_recorder.h"

#include <fmt/format.h>
#include <algorithm>

#include "server/runs.h"

namespace penstock::server {
namespace {

constexpr size_t kMaxLines = 10'000, kMaxSamples = 600;

// Counts go back when a retry starts work over.
int64_t rate_of(const Json& rows, const Json& rows_before, const Json& progress, const Json& before) {
  const int64_t elapsed = std::max<int64_t>(progress["elapsed"].integer() - before["elapsed"].integer(), 1);
  return std::max<int64_t>(rows.integer() - rows_before.integer(), 0) * kSecond / elapsed;
}

// Rows are written in bursts, and some pipelines write none until they have read all.
int64_t rate_since(const Json& before, const Json& progress) {
  const int64_t read = rate_of(progress["rows_read"], before["rows_read"], progress, before);
  return read > 0 ? read : rate_of(progress["rows_written"], before["rows_written"], progress, before);
}

}  // namespace

void RunRecorder::record(const Json& message) {
  platform_.store.atomically(
      [&] {
        if (message.has("log")) log(message["log"].text());
        if (message.has("progress")) count(message["progress"]);
      },
      Store::Sync::lazy);
}

void RunRecorder::log(const std::string& text) {
  add_to_log(platform_, id_, "notice", text);
  if (++lines_ > kMaxLines)
    platform_.store.execute("DELETE FROM run_log WHERE id = (SELECT min(id) FROM run_log WHERE run_id = ?)", {id_});
}

void RunRecorder::count(Json progress) {
  Json steps = Json::object();
  for (const std::string& name : progress["steps"].names()) {
    const Json& rows = progress["steps"][name];
    steps.append(name, {{"rows", rows}, {"rate", rate_of(rows, last_["steps"][name], progress, last_)}});
  }
  Json columns = {{"rate", rate_since(last_, progress)}};
  for (const char* name : {"rows_read", "rows_written", "rows_rejected", "bytes_read", "rows_expected", "lag_ms"})
    columns.set(name, progress[name]);
  platform_.store.update("runs", id_, columns);
  platform_.store.update("run_details", id_, {{"steps", steps}});
  sample(progress);
  if (!progress["lag_ms"].is_null()) watch_lag(progress["lag_ms"]);
  last_ = std::move(progress);
}

void RunRecorder::sample(const Json& progress) {
  const int64_t elapsed = progress["elapsed"].integer() - last_sampled_["elapsed"].integer();
  if (elapsed < sample_interval_ && !progress["is_last"].flag()) return;
  platform_.store.insert("run_samples", {{"run_id", id_},
                                         {"at", platform_.now()},
                                         {"rows_read", progress["rows_read"]},
                                         {"rows_written", progress["rows_written"]},
                                         {"rate", rate_since(last_sampled_, progress)},
                                         {"lag_ms", progress["lag_ms"]}});
  last_sampled_ = progress;
  if (++samples_ < kMaxSamples) return;
  platform_.store.execute(
      "DELETE FROM run_samples WHERE id IN (SELECT id FROM (SELECT id, row_number() OVER (ORDER BY id) AS place "
      "FROM run_samples WHERE run_id = ?) WHERE place % 2 = 1)",
      {id_});
  samples_ /= 2;
  sample_interval_ *= 2;
}

// Once each time that the lag passes the limit. It must fall to half of it before that counts again.
void RunRecorder::watch_lag(const Json& lag) {
  const Json limit =
      platform_.store.value("SELECT lag_seconds * 1000 FROM projects WHERE id = ?", {run_["project_id"]});
  if (limit.is_null() || lag.integer() <= limit.integer() / 2) {
    is_lagging_ = false;
  } else if (lag.integer() > limit.integer() && !std::exchange(is_lagging_, true)) {
    webhooks_.report(run_.set("lag_ms", lag), "stream.lagging",
                     fmt::format("the stream is {} s behind", lag.integer() / kSecond));
  }
}

}  // namespace penstock::server
