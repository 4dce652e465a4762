#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connectors/binlog/statement.h"
#include "core/change_log.h"

namespace penstock::binlog {

// What a row event does not say about its table: the names, signs, character sets and labels of the columns.
struct TableLayout {
  std::vector<ColumnLayout> columns;
  Names key;
  std::string charset;  // of columns that name none

  [[nodiscard]] const ColumnLayout* find(std::string_view name) const;
  // The table after a CREATE (of an empty layout) or an ALTER. Nothing if that names a column which is not there.
  [[nodiscard]] std::optional<TableLayout> after(const Statement& statement) const;
  [[nodiscard]] std::string create_statement(const TableName& name) const;
};

Field field_of(const ColumnLayout& column);

// Why the rows of a table with these clauses can change without the binlog saying how, if they can.
std::optional<Error> unlogged_changes(const Statement& statement, const Followed& followed);
// Throws unless the followed columns of the rows in the table are the same in both layouts.
void require_same_rows(const TableLayout& before, const TableLayout& after, const Followed& followed);
// An error if an ALTER changes followed values in a way that its outcome does not show.
std::optional<Error> changed_values(const TableLayout& before, const Statement& statement, const Followed& followed);

// An online schema change fills its copy with INSERT IGNORE, which passes over the rows that do not fit.
// Whether some may not, after this ALTER of the copy.
bool may_lose_rows(const TableLayout& before, const Statement& statement, const Table& original);
// The same, of a copy that was made before the stream began.
bool may_lose_rows(const Table& copy, const Statement& definition, const Table& original,
                   const Statement& original_definition);
// Throws if such a copy has put other values in place of followed NULLs.
void require_same_nulls(const TableLayout& original, const TableLayout& copy, const Followed& followed);

}  // namespace penstock::binlog
