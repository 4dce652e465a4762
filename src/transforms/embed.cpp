#include <fmt/format.h>
#include <algorithm>
#include <future>
#include <unordered_map>

#include "core/vectors.h"
#include "transforms/embedding_service.h"
#include "transforms/row_step.h"
#include "transforms/shapes.h"
#include "transforms/steps.h"

namespace penstock::transforms {
namespace {

// Services also limit the tokens of a request: OpenAI to 300,000, and a token is a byte at the least.
constexpr size_t kMostRequestBytes = 300'000;

struct Plan {
  EmbedStep options;
  size_t text_column, vector_column, dimension;
  std::shared_ptr<EmbeddingService> service;
};

class Embed : public RowOperator {
 public:
  explicit Embed(const Plan& plan) : plan_(plan) {}

  void apply(Batch& batch) override {
    ask_about(batch);
    vectors_.reset(Layout::bytes, batch.capacity());
    for (size_t row = 0; row < batch.rows; ++row) {
      const std::string_view text = text_of(batch, row);
      const Answer* answer = text.empty() ? nullptr : &answers_.at(std::string(text));
      if (answer != nullptr && !answer->refusal.empty())
        batch.faults.push_back({row, plan_.options.field, answer->refusal});
      answer == nullptr ? vectors_.set_null(row) : vectors_.set_bytes(row, answer->vector);
    }
    if (!batch.faults.empty()) return;  // the answers serve the next call, which has the good rows
    answers_.clear();
    batch.columns.resize(std::max(batch.columns.size(), plan_.vector_column + 1));
    std::swap(batch.columns[plan_.vector_column], vectors_);
  }

 private:
  struct Answer {
    std::string vector, refusal;
  };
  using Texts = std::span<const std::string_view>;

  // Empty if the row needs no vector: a row that goes away is found by its key.
  [[nodiscard]] std::string_view text_of(const Batch& batch, size_t row) const {
    const Column& texts = batch.columns[plan_.text_column];
    const bool goes =
        !batch.changes.empty() && (batch.changes[row] == Change::remove || batch.changes[row] == Change::before_update);
    return goes || texts.is_null(row) ? std::string_view() : texts.bytes(row);
  }

  void ask_about(const Batch& batch) {
    std::vector<std::string_view> texts;
    for (size_t row = 0; row < batch.rows; ++row) {
      const std::string_view text = text_of(batch, row);
      if (!text.empty() && answers_.try_emplace(std::string(text)).second) texts.push_back(text);
    }
    std::vector<Texts> requests;
    for (size_t begin = 0, end = 0; begin < texts.size(); begin = end) {
      size_t bytes = texts[end++].size();
      while (end < texts.size() && end - begin < plan_.options.batch_rows &&
             (bytes += texts[end].size()) <= kMostRequestBytes)
        ++end;
      requests.push_back(Texts(texts).subspan(begin, end - begin));
    }
    std::atomic<size_t> next = 0;
    const auto work = [&] {
      try {
        for (size_t index = next++; index < requests.size(); index = next++) ask(requests[index]);
      } catch (...) {
        next = requests.size();
        throw;
      }
    };
    std::vector<std::future<void>> workers(std::min(plan_.options.concurrency, requests.size()));
    for (auto& worker : workers) worker = std::async(std::launch::async, work);
    for (auto& worker : workers) worker.get();
  }

  // A refusal does not say which text is at fault, so both halves go again.
  void ask(Texts texts) {
    try {
      std::vector<std::string> vectors = plan_.service->embed(texts);
      for (size_t i = 0; i < texts.size(); ++i) {
        if (const size_t dimension = dimension_of(Element::float32, vectors[i].size()); dimension != plan_.dimension)
          throw Error(ErrorKind::failed, fmt::format("the embedding service gave {} dimensions, and before {}",
                                                     dimension, plan_.dimension));
        answers_.at(std::string(texts[i])).vector = std::move(vectors[i]);
      }
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::data) throw;
      if (texts.size() == 1) {
        answers_.at(std::string(texts.front())).refusal = error.parts().message;
        return;
      }
      ask(texts.first(texts.size() / 2));
      ask(texts.subspan(texts.size() / 2));
    }
  }

  const Plan& plan_;
  std::unordered_map<std::string, Answer> answers_;  // by text
  Column vectors_;
};

// This also shows, before any row is blamed, that the service takes the key and the model.
size_t find_dimension(EmbeddingService& service, const EmbedStep& options) {
  constexpr std::array<std::string_view, 1> kSample = {"dimension"};
  size_t dimension = 0;
  try {
    dimension = dimension_of(Element::float32, service.embed(kSample).front().size());
  } catch (Error& error) {
    if (error.kind() == ErrorKind::data) error.reclassify(ErrorKind::failed).hint("check `model` and `dimensions`");
    throw;
  }
  if (options.dimensions == 0 || options.dimensions == dimension) return dimension;
  throw Error(ErrorKind::failed,
              fmt::format("the embedding service gives {} dimensions, not {}", dimension, options.dimensions))
      .hint("leave out `dimensions`");
}

}  // namespace

RowStep make_row_step(const EmbedStep& options, const Table& input, Workspace& workspace) {
  const size_t text_column = find_fields(input.fields, {options.field}).front();
  const Field& text = input.fields[text_column];
  if (text.type.kind != Kind::text && text.type.kind != Kind::json) {
    throw Error(ErrorKind::invalid, "the field is " + to_string(text.type) + ", not text")
        .column(text.name)
        .hint("a compute step can make text of it");
  }
  const auto service = std::make_shared<EmbeddingService>(options, workspace.watchdog());
  const size_t dimension = find_dimension(*service, options);
  Table shape = input;
  const size_t vector_column = find_field(shape.fields, options.into).value_or(shape.fields.size());
  shape.fields.resize(std::max(shape.fields.size(), vector_column + 1));
  forget_key_with(shape, shape.fields[vector_column].name);
  shape.fields[vector_column] = {.name = options.into, .type = Type::vector(dimension)};
  shape.bytes += shape.rows * static_cast<int64_t>(packed_size(Element::float32, dimension));
  return row_step<Embed>(shape, Plan{options, text_column, vector_column, dimension, service});
}

}  // namespace penstock::transforms
