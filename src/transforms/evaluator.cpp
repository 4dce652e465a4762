#include "transforms/evaluator.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/strings.h"

namespace penstock::transforms {
namespace {

// What a value can bring about, unlike a lack of memory or an interruption.
bool is_about_a_value(const Error& error) {
  const std::string& message = error.parts().message;
  return message.starts_with("Conversion Error") || message.starts_with("Out of Range Error") ||
         message.starts_with("Invalid Input Error");
}

}  // namespace

Evaluator::Evaluator(Workspace& workspace, const Query& query)
    : query_(query),
      session_(workspace.connect()),
      operands_(query.sources.front()),
      staging_(*session_, query.sources.front().fields()) {}

Batch* Evaluator::evaluate(Batch& batch) {
  const Values operands = operands_.pick(columns_of(batch), batch.rows, batch.faults);
  if (!batch.faults.empty()) return nullptr;
  if (const auto error = run(query_, operands, 0, batch.rows)) {
    find_bad_rows(operands, 0, batch.rows, *error, batch.faults);
    if (batch.faults.empty()) throw Error(*error).reclassify(ErrorKind::failed);
    // The first bad row usually ends the run, so the search goes further only as more are put up with.
    faults_wanted_ = std::min(2 * faults_wanted_, batch.rows);
    return nullptr;
  }
  batch.faults = std::move(result_.faults);
  return batch.faults.empty() ? &result_ : nullptr;
}

std::optional<Error> Evaluator::run(const Query& query, Values operands, size_t begin, size_t end) {
  staging_.clear();
  staging_.add(operands, begin, end);
  result_.reset(query.result, {.rows = end - begin + 1});
  try {
    session_->start(query.over({staging_.select()}), query.result);
    session_->read(result_);
  } catch (const Error& error) {
    if (!is_about_a_value(error)) throw;
    return error;
  }
  if (result_.rows != end - begin) {
    throw Error(ErrorKind::failed, fmt::format("DuckDB gave {} values for {} rows", result_.rows, end - begin));
  }
  return std::nullopt;
}

// DuckDB does not say which row failed, so the range that holds it is halved until one is left.
void Evaluator::find_bad_rows(Values operands, size_t begin, size_t end, const Error& error,
                              std::vector<Fault>& faults) {
  if (end - begin == 1) {
    const std::string_view message = error.parts().message;
    const std::string_view cause = message.substr(message.find(':') + 1);
    faults.push_back(
        {begin, blame_field(operands, begin), std::string(trim(cause.substr(0, cause.find(" when casting from"))))});
    return;
  }
  const size_t middle = begin + (end - begin) / 2;
  for (const auto& [from, to] : {std::pair(begin, middle), std::pair(middle, end)}) {
    if (faults.size() >= faults_wanted_) return;
    if (const auto again = run(query_, operands, from, to)) find_bad_rows(operands, from, to, *again, faults);
  }
}

// DuckDB works out only the columns that are asked for.
std::string Evaluator::blame_field(Values operands, size_t row) {
  Query shorter = query_;
  shorter.result.clear();
  for (const Field& field : query_.result) {
    shorter.result.push_back(field);
    if (shorter.result.size() == query_.result.size() || run(shorter, operands, row, row + 1)) break;
  }
  return shorter.result.back().name;
}

}  // namespace penstock::transforms
