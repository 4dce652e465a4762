#include "transforms/recoding.h"

#include <openssl/err.h>

#include "core/error.h"
#include "core/value_text.h"
#include "transforms/row_step.h"
#include "transforms/shapes.h"

namespace penstock::transforms {
namespace {

struct Plan {
  Recoding recoding;
  Schema input;
  std::vector<size_t> columns;
};

class Recode : public RowOperator {
 public:
  explicit Recode(const Plan& plan) : plan_(plan), recoder_(plan.recoding.open()), results_(plan.columns.size()) {}

  void apply(Batch& batch) override {
    for (size_t i = 0; i < results_.size(); ++i) recode_column(plan_.columns[i], batch, results_[i]);
    if (!batch.faults.empty()) return;
    for (size_t i = 0; i < results_.size(); ++i) std::swap(batch.columns[plan_.columns[i]], results_[i]);
  }

 private:
  void recode_column(size_t index, Batch& batch, Column& out) {
    const Field& field = plan_.input[index];
    const Column& in = batch.columns[index];
    const Formatter format = formatter_for(field.type.kind);
    out.reset(Layout::bytes, batch.rows);
    for (size_t row = 0; row < batch.rows; ++row) {
      if (in.is_null(row)) {
        out.set_null(row);
        continue;
      }
      text_.clear();
      format(field.type, in, row, text_);
      if (const char* problem = recoder_->recode(text_.view(), out.heap())) {
        batch.faults.push_back({row, field.name, problem});
      }
      out.end_bytes(row);
    }
  }

  const Plan& plan_;
  std::unique_ptr<Recoder> recoder_;
  std::vector<Column> results_;
  Buffer text_;
};

}  // namespace

RowStep make_recoding_step(Recoding recoding, const Table& input) {
  std::vector<size_t> columns = find_fields(input.fields, recoding.fields);
  Table shape = input;
  for (const size_t index : columns) {
    shape.fields[index] = retyped(input.fields[index], recoding.result);
    if (!recoding.keeps_key) forget_key_with(shape, input.fields[index].name);
  }
  recoding.open();  // an algorithm that OpenSSL lacks shows before the run
  return row_step<Recode>(shape, Plan{std::move(recoding), input.fields, std::move(columns)});
}

void require_openssl(bool succeeded) {
  if (succeeded) return;
  const char* reason = ERR_reason_error_string(ERR_get_error());
  throw Error(ErrorKind::failed, std::string("OpenSSL failed: ") + (reason == nullptr ? "no reason given" : reason));
}

}  // namespace penstock::transforms
