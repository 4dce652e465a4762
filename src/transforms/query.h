#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "core/mixing.h"
#include "pipeline/transform_options.h"
#include "transforms/plan_rules.h"
#include "transforms/workspace.h"

namespace penstock::transforms {

// Rows that a query may read as a table.
struct QueryInput {
  std::string name;
  Schema fields;
};

// The table of a query that has a single one.
inline constexpr const char* kRows = "_penstock_rows";

// A SELECT that has been checked and made exact.
struct Query {
  // Only the fields that the query names cross to DuckDB.
  struct Operand {
    size_t index;  // among the fields of its input
    Type type;     // that it has there
    Field field;   // as DuckDB gets it
  };
  struct Source {
    std::string name;
    std::vector<Operand> operands;
    bool may_parse_json = false;

    [[nodiscard]] Schema fields() const;
    [[nodiscard]] std::string no_rows() const;  // a SELECT
  };
  std::vector<Source> sources;
  std::string sql;
  Schema result;
  Mixing mixing;

  // A statement for Session::start, given a SELECT for each source.
  [[nodiscard]] std::string over(const Names& selects) const;
};

// Throws ErrorKind::invalid if the SQL is wrong for these inputs.
Query prepare_query(Workspace& workspace, const std::string& sql, const std::vector<QueryInput>& inputs, Sight sight);

// The names, in lower case, that may stand for fields in the SQL.
Names names_in(Workspace& workspace, const std::string& sql);

// In lower case.
struct FieldNames {
  std::set<std::string> read;
  std::set<std::string> made;  // some of those may be no field of the input

  // False if the SQL is invalid, or reads fields without naming them.
  bool add(Workspace& workspace, const std::string& sql);
};

// "(price * quantity) AS total, ..."
std::string select_items(std::span<const NamedTexts::value_type> fields);

// Calls `prepare` with all the fields. If that throws, the error names the first field that brings it on.
Query prepare_fields(const NamedTexts& fields,
                     const std::function<Query(std::span<const NamedTexts::value_type>)>& prepare);

}  // namespace penstock::transforms
