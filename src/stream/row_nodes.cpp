// The nodes that look at one change at a time.
#include <algorithm>
#include <bit>

#include "core/cast.h"

#include "stream/steps.h"
#include "transforms/row_step.h"

namespace penstock::stream {
namespace {

class Relay : public Step {
 public:
  void push(size_t /*input*/, Batch& batch) override { exit.send(batch); }
};

class UnionInlet : public Step {
 public:
  UnionInlet(const Context& context, size_t input) : context_(context), input_(input) {}

  void push(size_t /*input*/, Batch& batch) override {
    const uint64_t before = std::exchange(context_.path, std::rotl(context_.path, 8) + input_ + 1);
    exit.send(batch);
    context_.path = before;
  }

 private:
  const Context& context_;
  size_t input_;
};

class Condition : public Step {
 public:
  Condition(bool wanted, std::function<bool()> has_old_rows)
      : wanted_(wanted), has_old_rows_(std::move(has_old_rows)) {}

  void push(size_t /*input*/, Batch& batch) override {
    const Column verdicts = std::move(batch.columns.back());
    batch.columns.pop_back();
    const bool passes_removals = !has_old_rows_();
    std::vector<uint32_t> kept;
    for (uint32_t row = 0; row < batch.rows; ++row) {
      if ((verdicts.get<int64_t>(row) != 0) == wanted_ || (passes_removals && is_removal(batch.changes[row])))
        kept.push_back(row);
    }
    keep_changes(batch, kept);
    exit.send(batch);
  }

 private:
  bool wanted_;
  std::function<bool()> has_old_rows_;
};

constexpr size_t kHistoryFields = 3;

// The numbers are the same when a window is repeated, so writing it again by key doubles nothing.
class History : public Step {
 public:
  History(const Context& context, Schema input, const std::string& owner)
      : context_(context), input_(std::move(input)), counter_(key_prefix("history " + owner)) {}

  void push(size_t /*input*/, Batch& batch) override {
    constexpr std::array<std::string_view, 4> kKinds = {"insert", "delete", "update_before", "update_after"};
    send(batch, [&](size_t row) { return kKinds.at(static_cast<size_t>(batch.changes[row])); });
  }

  void truncate(size_t /*input*/, const Label& /*label*/) override {
    Batch batch;
    batch.reset(input_, {});
    for (Column& column : batch.columns) column.set_null(0);
    batch.rows = 1;
    send(batch, [](size_t /*row*/) { return std::string_view("truncate"); });
  }

 private:
  void send(Batch& batch, const std::function<std::string_view(size_t)>& kind_of) {
    int64_t next = context_.first_change_id;
    if (const auto stored = context_.state->get(counter_)) next = load<int64_t>(stored->data());
    std::array<Column, kHistoryFields> added;
    auto& [ids, kinds, times] = added;
    for (Column& column : added) column.reset(&column == &kinds ? Layout::bytes : Layout::word, batch.rows);
    for (size_t row = 0; row < batch.rows; ++row) {
      ids.set(row, next++);
      kinds.set_bytes(row, kind_of(row));
      times.set(row, context_.time);
    }
    context_.state->put(counter_, {reinterpret_cast<const char*>(&next), sizeof next});
    batch.columns.insert_range(batch.columns.begin(), added | std::views::as_rvalue);
    batch.changes.assign(batch.rows, Change::insert);
    exit.send(batch);
  }

  const Context& context_;
  Schema input_;
  std::string counter_;
};

struct ConversionPlan {
  Schema input, output;
  std::vector<size_t> sources;
};

class Conversion : public RowOperator {
 public:
  explicit Conversion(const ConversionPlan& plan) : plan_(plan) {}

  void apply(Batch& batch) override {
    std::vector<Column> columns(plan_.output.size());
    for (size_t i = 0; i < columns.size(); ++i) {
      const size_t source = plan_.sources[i];
      columns[i].reset(layout_of(plan_.output[i].type.kind), batch.rows);
      if (same_storage(plan_.input[source].type, plan_.output[i].type)) {
        columns[i].copy_rows(0, batch.columns[source], 0, batch.rows);
      } else {
        cast_column(plan_.input[source].type, batch.columns[source], batch.rows, plan_.output[i], columns[i],
                    batch.faults);
      }
    }
    if (batch.faults.empty()) batch.columns = std::move(columns);
  }

 private:
  const ConversionPlan& plan_;
};

}  // namespace

std::unique_ptr<Step> make_relay() { return std::make_unique<Relay>(); }

std::unique_ptr<Step> make_union_inlet(const Context& context, size_t input) {
  return std::make_unique<UnionInlet>(context, input);
}

std::unique_ptr<Step> make_condition(bool exit, std::function<bool()> has_old_rows) {
  return std::make_unique<Condition>(exit, std::move(has_old_rows));
}

std::unique_ptr<Step> make_history(const Context& context, const Table& input, const std::string& owner) {
  return std::make_unique<History>(context, input.fields, owner);
}

transforms::RowStep make_conversion(const Table& input, const Table& output, std::vector<size_t> sources) {
  return transforms::row_step<Conversion>(output, ConversionPlan{input.fields, output.fields, std::move(sources)});
}

}  // namespace penstock::stream
