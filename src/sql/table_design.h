#pragma once

#include <string>
#include <utility>
#include <vector>

#include "sql/column_types.h"
#include "sql/create_table.h"

// A table as one product will have it: every choice made, and nothing spelled as SQL but its types.
namespace penstock {

struct ColumnDesign {
  Field field;  // as the source has it
  ColumnType type;
  std::string collation;
  bool is_own = false;     // the source's own type and collation, unchanged
  bool is_chosen = false;  // by the user, and so left alone
};

struct TableDesign {
  const Dialect& dialect;
  const TableRules& rules;
  const TypeTable& types;
  std::vector<ColumnDesign> columns;
  Names key;
  bool is_unique = false;  // or else the key only sorts
  std::string_view spreading;
  Names spread_by;
  std::string buckets;
  std::vector<std::pair<std::string, std::string>> properties;
  Names reasoning, notices;

  ColumnDesign& column(const std::string& name);
};

TableDesign design_table(const Dialect& dialect, const Table& model, const CreateOptions& options,
                         const ServerFacts& server);
ColumnDesign design_column(const TableRules& rules, const TypeTable& types, const Field& field,
                           const ServerFacts& server);

// The steps of design_table, in their order.
void check_names(TableDesign& table, const std::string& table_name);
void choose_key(TableDesign& table, const Table& model);
void fit_innodb(TableDesign& table, bool came_from_innodb);
void spread_table(TableDesign& table, const Table& model, const CreateOptions& options, const ServerFacts& server);

}  // namespace penstock
