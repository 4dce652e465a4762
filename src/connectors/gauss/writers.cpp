#include "connectors/gauss/writers.h"

#include <fmt/format.h>
#include <algorithm>

#include "connectors/postgres/column_encoder.h"
#include "connectors/postgres/types.h"
#include "core/number_text.h"
#include "core/strings.h"

namespace penstock::gauss {
namespace {

constexpr std::string_view kPlace = "_penstock_place";  // of a row among those of one flush

// Binary COPY is no option: a DATE has another layout in each compatibility mode.
class CopyWriter : public Writer {
 public:
  // `applying` are statements for rows that go to a temporary table, each with its place.
  CopyWriter(Connection& connection, const std::string& table, Schema fields, std::string applying = {})
      : connection_(connection), fields_(std::move(fields)), applying_(std::move(applying)) {
    Names columns = names_of(fields_);
    if (!applying_.empty()) columns.emplace_back(kPlace);
    copy_ = fmt::format("COPY {} ({}) FROM STDIN", table, connection.syntax().names(columns));
    if (std::ranges::contains(fields_, postgres::Wire::money, postgres::wire_of))
      connection_.query("SET lc_monetary = 'C'");
    for (const Field& field : fields_) encoders_.push_back(postgres::text_encoder_for(field));
  }

  void write(const Batch& batch, size_t begin, size_t end) override {
    constexpr size_t kMessageBytes = size_t{128} << 10;
    if (rows_ == 0 && begin < end) connection_.start_copy(copy_);
    for (size_t row = begin; row < end; ++row, ++rows_) {
      for (size_t i = 0; i < fields_.size(); ++i) {
        const Column& column = batch.columns[i];
        column.is_null(row) ? out_.append("\\N") : encoders_[i](fields_[i], column, row, out_);
        out_.push('\t');
      }
      out_.end_at(applying_.empty() ? out_.data() + out_.size() - 1 : write_integer(out_.room(kMaxNumberText), rows_));
      out_.push('\n');
      if (out_.size() >= kMessageBytes) send();
    }
  }

  void flush() override {
    if (rows_ == 0) return;
    send();
    if (const uint64_t stored = connection_.end_copy(); std::cmp_not_equal(stored, rows_)) {
      throw Error(ErrorKind::failed, fmt::format("the server stored {} of {} rows", stored, rows_))
          .hint("look for a trigger that drops or diverts rows");
    }
    rows_ = 0;
    if (!applying_.empty()) connection_.run_script(applying_);
  }

 private:
  void send() {
    if (!out_.empty()) connection_.send_copy_data(out_.view());
    out_.clear();
  }

  Connection& connection_;
  Schema fields_;
  std::string applying_, copy_;
  std::vector<postgres::TextEncoder> encoders_;
  Buffer out_;
  int64_t rows_ = 0;
};

// The name of a temporary table for these fields. It lasts for the session, and is empty between flushes.
std::string make_stage(Connection& connection, const Schema& fields) {
  const Syntax& syntax = connection.syntax();
  const std::string columns =
      join_each(fields, ", ", [&](const Field& field) { return syntax.name(field.name) + " " + field.native.name; });
  std::string name = syntax.name(std::string(kWorkTablePrefix) + digest(columns));
  connection.run_script(fmt::format("CREATE TEMPORARY TABLE IF NOT EXISTS {} ({} BIGINT, {})", name, kPlace, columns));
  return name;
}

std::string equal_columns(const Syntax& syntax, const Names& columns, std::string_view of, std::string_view separator) {
  return join_each(columns, separator,
                   [&](const std::string& name) { return fmt::format("{0}{1} = r.{1}", of, syntax.name(name)); });
}

// Neither product's own upsert will do: DWS's differs from openGauss's, and that refuses column tables. Unlike a DELETE
// and an INSERT, these keep the columns that are not written, and fire no cascade.
std::string upsert_sql(const Syntax& syntax, const WritePlan& plan, const std::string& stage) {
  const std::string table = syntax.name(plan.table.name), columns = syntax.names(names_of(plan.fields));
  const std::string same_key = equal_columns(syntax, plan.key, "t.", " AND ");
  std::string rows = stage;
  if (plan.keys_repeat) {
    rows = fmt::format(
        "(SELECT {0} FROM (SELECT {0}, row_number() OVER (PARTITION BY {1} ORDER BY {2} DESC) AS _penstock_age "
        "FROM {3}) aged WHERE _penstock_age = 1)",
        columns, syntax.names(plan.key), kPlace, stage);
  }
  Names updated = names_of(plan.fields);
  std::erase_if(updated, [&](const std::string& name) { return std::ranges::contains(plan.key, name); });
  const std::string update = fmt::format("UPDATE {} t SET {} FROM {} r WHERE {};\n", table,
                                         equal_columns(syntax, updated, "", ", "), rows, same_key);
  return fmt::format("{0}INSERT INTO {1} ({2}) SELECT {2} FROM {3} r WHERE NOT EXISTS (SELECT 1 FROM {1} t WHERE {4})",
                     updated.empty() ? "" : update, table, columns, rows, same_key);
}

std::unique_ptr<Writer> staged_writer(Connection& connection, const WritePlan& plan, const std::string& stage,
                                      const std::string& sql) {
  return std::make_unique<CopyWriter>(connection, stage, plan.fields, sql + ";\nTRUNCATE " + stage);
}

}  // namespace

std::unique_ptr<Writer> make_writer(Connection& connection, const WritePlan& plan) {
  const Syntax& syntax = connection.syntax();
  if (!plan.upsert) return std::make_unique<CopyWriter>(connection, syntax.name(plan.table.name), plan.fields);
  const std::string stage = make_stage(connection, plan.fields);
  return staged_writer(connection, plan, stage, upsert_sql(syntax, plan, stage));
}

std::unique_ptr<Writer> make_remover(Connection& connection, const WritePlan& plan) {
  const Syntax& syntax = connection.syntax();
  const std::string stage = make_stage(connection, plan.fields);
  return staged_writer(connection, plan, stage,
                       fmt::format("DELETE FROM {} t USING {} r WHERE {}", syntax.name(plan.table.name), stage,
                                   equal_columns(syntax, plan.key, "t.", " AND ")));
}

}  // namespace penstock::gauss
