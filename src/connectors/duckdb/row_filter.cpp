#include "connectors/duckdb/row_filter.h"

#include <fmt/format.h>
#include <algorithm>

#include "connectors/duckdb/bridge.h"
#include "connectors/duckdb/types.h"
#include "core/strings.h"

namespace penstock::duckdb {
namespace {

// A number of any length is stored as text, but must compare as a number.
Schema comparable(Schema fields) {
  for (Field& field : fields) {
    if (field.type.kind != Kind::number || column_type(field) != "VARCHAR") continue;
    field.type = Type::of(Kind::number);
    field.native = make_field({}, "DECIMAL(38,18)").native;
  }
  return fields;
}

Schema mentioned(const Schema& schema, const std::string& condition) {
  const std::string text = lower(condition);
  const bool names_all = text.contains("columns");  // COLUMNS(*) and its kin
  Schema named;
  for (const Field& field : schema) {
    const std::string name = lower(field.name);
    if (names_all || text.contains(name) || text.contains(enclose(name, '"'))) named.push_back(field);
  }
  // Even a condition that names no field is tested once a row.
  if (named.empty()) named.push_back(schema.front());
  return named;
}

}  // namespace

RowFilter::RowFilter(const Schema& schema, const std::string& condition, const SessionContext& context)
    : session_(Database::in_memory(Database::Reach::nothing, context), context),
      condition_(bracketed(condition)),
      inputs_(mentioned(schema, condition)),
      staging_(session_, comparable(inputs_)) {
  const std::string nulls = join_each(comparable(schema), ", ", [this](const Field& field) {
    return fmt::format("CAST(NULL AS {}) AS {}", column_type(field), session_.syntax().name(field.name));
  });
  session_.describe(fmt::format("SELECT 1 FROM (SELECT {}) WHERE {}", nulls, condition_));
}

std::vector<uint32_t> RowFilter::select(std::span<const Column* const> columns, size_t rows,
                                        std::vector<Fault>& faults) {
  if (rows == 0) return {};
  std::vector<Column> fit;
  std::vector<const Column*> lent(std::from_range, columns);
  const std::vector<Fault> unfit = unfit_values(staging_.fields(), columns, 0, rows);
  if (!unfit.empty()) {
    fit.reserve(lent.size());
    for (const Column*& column : lent) column = &fit.emplace_back(*column);
    for (const Fault& fault : unfit) fit[*find_field(inputs_, fault.column)].mask(fault.row);
    faults.append_range(unfit);
  }
  staging_.clear();
  staging_.add(lent, 0, rows);
  const Schema result = {{.name = "_penstock_row", .type = Type::integer(64)}};
  session_.start(
      fmt::format("SELECT {0} FROM ({1}) WHERE {2}", result[0].name, staging_.select(result[0].name), condition_),
      result);
  Batch passed;
  passed.reset(result, {.rows = rows + 1});
  session_.read(passed);

  std::vector<bool> kept(rows);
  for (size_t i = 0; i < passed.rows; ++i) kept.at(passed.columns[0].get<size_t>(i)) = true;
  for (const Fault& fault : faults) {
    if (find_field(inputs_, fault.column)) kept[fault.row] = true;
  }
  std::vector<uint32_t> selected;
  for (uint32_t row = 0; row < rows; ++row) {
    if (kept[row]) selected.push_back(row);
  }
  return selected;
}

}  // namespace penstock::duckdb
