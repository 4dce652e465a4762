// Both sides are first reduced to sums of row hashes, in buckets by key: one read each, and a fixed amount of memory.
// Only if some buckets differ is everything read again, and the rows of those buckets compared one by one.
#include <algorithm>
#include <deque>

#include "engine/conformer.h"
#include "engine/differences.h"
#include "engine/file_twin.h"
#include "engine/row_hash.h"

namespace penstock {
namespace {

using Side = Differences::Side;

constexpr size_t kBuckets = size_t{1} << 15;

// One target table, during one reading of both sides.
class Comparer {
 public:
  Comparer(Attempt& attempt, Output& output, Load& load) : attempt_(attempt), output_(output), load_(load) {
    if (!load.target()) load.set_target(std::nullopt);
    binding_ = load.binding();
    OutputStep by_key = output.options();
    by_key.mode = WriteMode::upsert;
    try {
      binding_ = bind(load.feed().shape, binding_.plan.table, by_key);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::invalid) throw;  // else there is no key, and whole rows are compared
    }
    for (const std::string& name : binding_.plan.key)
      key_.push_back(require_field(binding_.plan.fields, name, "the row"));
    lanes_ = lanes_for(attempt.run.settings, load.feed().shape);
  }

  // Returns which buckets differ; empty if none does.
  std::vector<bool> compare_sums(Comparison& result) {
    std::vector<std::vector<uint64_t>> sums(2 * lanes_);
    std::array<std::atomic<int64_t>, 2> counts{};
    read_both(lanes_, [&](Side side, size_t lane, const Batch& rows, const Hashes& hashes) {
      std::vector<uint64_t>& own = sums[2 * lane + static_cast<size_t>(side)];
      own.resize(kBuckets);
      for (size_t row = 0; row < rows.rows; ++row)
        own[hashes.keys[row] % kBuckets] += side == Side::expected ? hashes.rows[row] : -hashes.rows[row];
      counts[static_cast<size_t>(side)] += static_cast<int64_t>(rows.rows);
    });
    result.rows_expected = counts[0];
    result.rows_found = counts[1];
    std::vector<uint64_t> total(kBuckets);
    for (const auto& own : sums) std::ranges::transform(own, total, total.begin(), std::plus());
    return std::ranges::any_of(total, std::identity()) ? std::vector<bool>(total.begin(), total.end())
                                                       : std::vector<bool>();
  }

  void compare_rows(const std::vector<bool>& buckets, const VerifyOptions& options, Comparison& result) {
    Differences differences(binding_, repeats());
    const bool needs_order = binding_.plan.upsert && binding_.plan.keys_repeat;
    read_both(needs_order ? 1 : lanes_, [&](Side side, size_t /*lane*/, const Batch& rows, const Hashes& hashes) {
      for (size_t row = 0; row < rows.rows; ++row) {
        if (buckets[hashes.keys[row] % kBuckets]) differences.add(side, rows, row, hashes.rows[row]);
      }
    });
    differences.list(result, options.listed);
    if (!options.repair || result.matches()) return;
    if (!load_.target())
      throw Error(ErrorKind::failed, "there is no table to repair").hint("run the pipeline to create it");
    differences.repair(attempt_.run, output_, options, result);
  }

 private:
  struct Hashes {
    std::vector<uint64_t> keys, rows;
  };
  using Visit = std::function<void(Side, size_t lane, const Batch&, const Hashes&)>;

  [[nodiscard]] bool is_file() const { return !output_.options().endpoint; }
  [[nodiscard]] bool has_target() const {
    return is_file() ? std::filesystem::exists(output_.options().file.path) : load_.target().has_value();
  }

  [[nodiscard]] Differences::Repeats repeats() const {
    using enum Differences::Repeats;
    if (output_.options().mode == WriteMode::upsert)
      return load_.feed().key_is_per_table && !binding_.plan.keys_repeat ? fail : last_wins;
    return attempt_.run.settings.max_rejects.allows_any() ? are_set_aside : fail;
  }

  [[nodiscard]] Hashes hash(const Batch& batch) const {
    const Schema& fields = binding_.plan.fields;
    Hashes hashes{.keys = std::vector<uint64_t>(batch.rows)};
    for (const size_t column : key_) hash_column(fields[column].type, batch.columns[column], hashes.keys);
    hashes.rows = hashes.keys;
    for (size_t column = 0; column < fields.size(); ++column) {
      if (!std::ranges::contains(key_, column)) hash_column(fields[column].type, batch.columns[column], hashes.rows);
    }
    if (key_.empty()) hashes.keys = hashes.rows;
    return hashes;
  }

  void read_both(size_t source_lanes, const Visit& visit) {
    attempt_.in_parallel(has_target() ? 2 : 1,
                         [&](size_t side) { side == 0 ? read_expected(source_lanes, visit) : read_found(visit); });
  }

  void read_expected(size_t lanes, const Visit& visit) {
    const Table& shape = load_.feed().shape;
    std::deque<Conformer> conformers;
    while (conformers.size() < lanes) conformers.emplace_back(shape, binding_, output_.options());
    const Place place{.step = output_.step().name, .table = load_.name().display(), .shape = shape};
    const Pump pump{
        .max_readers = lanes, .consume = [&](size_t lane, const Part& /*part*/, Batch& batch) {
          Conformer& conformer = conformers[lane];
          if (apply_to_good_rows(
                  batch, [&] { conformer.apply(batch); }, [&] { attempt_.run.rejects.take(place, batch); })) {
            visit(Side::expected, lane, conformer.written(), hash(conformer.written()));
          }
        }};
    pump.run(attempt_, plan_parts(load_.feed(), lanes));
  }

  void read_found(const Visit& visit) {
    InputStep options = is_file() ? reading_back(output_.options().file)
                                  : InputStep{.endpoint = output_.options().endpoint, .only = {load_.target()->name}};
    for (const Field& field : binding_.plan.fields) options.fields.push_back({.name = field.name, .type = field.type});
    Input target(attempt_, output_.step().name, options);
    Scan& scan = target.pieces.front().scan;
    scan.table.only = binding_.plan.table.only;
    // A field without a column is read as the type that it was written from.
    for (size_t i = 0; i < scan.fields.size() && scan.table.takes_other_fields; ++i)
      scan.fields[i].type = binding_.plan.fields[i].type;
    const Feed feed = target.feed({0});
    const Pump pump{
        .max_readers = lanes_, .counts_rows = false, .consume = [&](size_t lane, const Part& /*part*/, Batch& batch) {
          visit(Side::found, lane, batch, hash(batch));
        }};
    pump.run(attempt_, plan_parts(feed, lanes_));
  }

  Attempt& attempt_;
  Output& output_;
  Load& load_;
  Binding binding_;
  std::vector<size_t> key_;
  size_t lanes_ = 1;
};

// Calls `visit` for each table that the pipeline writes, on fresh connections.
void for_each_target(Run& run, const std::function<void(Attempt&, Output&, Load&)>& visit) {
  Attempt attempt(run);
  Graph graph(attempt);
  std::deque<OutputState> states;
  std::deque<Output> outputs;
  for (const Step& step : run.pipeline.steps) {
    if (std::holds_alternative<OutputStep>(step.options))
      in_context(step.name, "", [&] { outputs.emplace_back(attempt, graph, step, states.emplace_back()); });
  }
  run.progress.rows_expected = run.progress.rows_read + graph.expected_rows();
  for (Output& output : outputs) {
    for (Load& load : output.loads())
      in_context(output.step().name, load.name().display(), [&] { visit(attempt, output, load); });
  }
}

std::vector<Comparison> compare_outputs(const Pipeline& pipeline, const VerifyOptions& verify,
                                        const RunOptions& options, Progress& progress) {
  Run run(pipeline, options, progress);
  std::vector<Comparison> results;
  std::map<std::string, std::pair<size_t, std::vector<bool>>> suspects;  // by load: its result and its buckets
  // A bad row is rightly absent from the target only if the pipeline may set rows aside.
  run.rejects.divert([&](const Error& fault, bool is_first_of_row) {
    if (!is_first_of_row || pipeline.settings.max_rejects.allows_any()) return;
    if (static_cast<size_t>(++results.back().unwritable) <= verify.listed) {
      results.back().listed.push_back({Comparison::Difference::Kind::unwritable, fault.parts().key, fault.what()});
    }
  });
  std::set<std::pair<std::string, TableName>> written;
  for_each_target(run, [&](Attempt& attempt, Output& output, Load& load) {
    const Endpoint place = output.options().endpoint.value_or(Endpoint());
    if (verify.delete_extra && !written.emplace(place.display() + place.option("partition"), load.name()).second) {
      throw Error(ErrorKind::invalid, "two outputs write this table, so the rows of each would be deleted as extra")
          .hint("bring their rows together in a union step");
    }
    Comparison& result = results.emplace_back(output.step().name, load.name().display());
    std::vector<bool> buckets = Comparer(attempt, output, load).compare_sums(result);
    if (!buckets.empty()) suspects[load.owner()] = {results.size() - 1, std::move(buckets)};
  });
  if (suspects.empty()) return results;

  run.rejects.divert([](const Error& /*fault*/, bool /*is_first_of_row*/) {});
  for_each_target(run, [&](Attempt& attempt, Output& output, Load& load) {
    const auto suspect = suspects.find(load.owner());
    if (suspect != suspects.end())
      Comparer(attempt, output, load).compare_rows(suspect->second.second, verify, results[suspect->second.first]);
  });
  return results;
}

// Why the output holds something other than the pipeline's whole result, if it does.
const char* why_unverifiable(const Pipeline& pipeline, const OutputStep& output) {
  if (output.changes == Changes::append) return "appends changes";
  if (output.endpoint) return nullptr;
  if (output.file.path.starts_with("/dev/") && !std::filesystem::is_regular_file(output.file.path))
    return "keeps no rows";
  const bool is_incremental = std::ranges::any_of(pipeline.steps, [](const Step& step) {
    const auto* input = std::get_if<InputStep>(&step.options);
    return input != nullptr && input->incremental;
  });
  return is_incremental ? "writes only one run's new rows to its file" : nullptr;
}

}  // namespace

std::vector<Comparison> verify_pipeline(const Pipeline& pipeline, const VerifyOptions& verify,
                                        const RunOptions& options, Progress& progress) {
  Pipeline tables = pipeline;
  std::vector<const Step*> files;
  std::erase_if(tables.steps, [&](const Step& step) {
    const auto* output = std::get_if<OutputStep>(&step.options);
    if (output == nullptr) return false;
    const char* why = why_unverifiable(pipeline, *output);
    if (why != nullptr && options.notice) options.notice("step " + step.name + " is not verified, as it " + why);
    if (why == nullptr && !output->endpoint) files.push_back(&pipeline.step(step.name));
    return why != nullptr || !output->endpoint;
  });
  std::vector<Comparison> results = compare_outputs(tables, verify, options, progress);
  for (const Step* file : files) {
    const FileTwin twin(pipeline, *file, options);
    results.append_range(compare_outputs(twin.comparison(), {.listed = verify.listed}, options, progress));
    if (verify.repair && !results.back().matches() && options.notice)
      options.notice("step " + file->name + " writes a file, which is not repaired: a run writes it anew");
  }
  if (results.empty()) throw Error(ErrorKind::invalid, "the pipeline has no output that can be verified");
  return results;
}

}  // namespace penstock
