#include "transforms/query.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "connectors/duckdb/types.h"
#include "core/strings.h"
#include "transforms/exact_arithmetic.h"
#include "transforms/plan_mixing.h"
#include "transforms/syntax_tree.h"

namespace penstock::transforms {
namespace {

constexpr size_t kMaxSqlBytes = size_t{256} << 10;
constexpr int kMaxRepeats = 10, kMaxSelects = 1000;

// The places given to a number of any length. A product needs room for those of both its factors.
constexpr int kNumberPlaces = 18, kFactorPlaces = 9;

std::string quoted(const std::string& name) { return enclose(name, '"'); }

void check_length(const std::string& sql) {
  if (sql.size() > kMaxSqlBytes) throw Error(ErrorKind::invalid, "the SQL of one step may be at most 256KB long");
}

// The binder, which no memory limit or interruption stops, copies the operands of some expressions. One of those inside
// another doubles its work.
void check_size(const Tree& node, int repeats, int& selects) {
  if (!node.is_structured()) return;
  if (repeats > kMaxRepeats) {
    throw Error(
        ErrorKind::invalid,
        fmt::format("BETWEEN, nullif, divisors and rounded quotients are nested more than {} deep", kMaxRepeats))
        .hint("compute the inner ones in an earlier step");
  }
  if (text_at(node, "type") == "SELECT_NODE" && ++selects > kMaxSelects)
    throw Error(ErrorKind::invalid, fmt::format("the SQL of one step may hold at most {} SELECTs", kMaxSelects));
  const auto is_call = [](const Tree& call, std::initializer_list<std::string_view> names) {
    return std::ranges::contains(names, text_at(call, "function_name")) && !call.at("children").empty();
  };
  if (is_call(node, {"/", "//", "%", "divide", "mod"})) {
    for (int extra = 0; const Tree& operand : node.at("children"))
      check_size(operand, repeats + std::exchange(extra, 1), selects);
    return;
  }
  const bool copies = text_at(node, "class") == "BETWEEN" || is_call(node, {"nullif", "fdiv", "fmod"}) ||
                      (is_call(node, {"round"}) && is_call(node.at("children").at(0), {"/"}));
  for (const Tree& child : node) check_size(child, repeats + (copies ? 1 : 0), selects);
}

struct Mentions {
  explicit Mentions(Tree syntax) {
    std::set<std::string> tables;
    for_each_node(syntax, [&](const Tree& node) {
      for (const char* list : {"column_names", "using_columns"}) {
        for (const Tree& name : node.value(list, Tree::array())) names.insert(lower(name.get<std::string>()));
      }
      const std::string kind = text_at(node, "class"), type = text_at(node, "type");
      if (kind == "COLUMN_REF") lone_names.insert(lower(node["column_names"].back().get<std::string>()));
      if (type == "BASE_TABLE") {
        tables.insert({lower(text_at(node, "table_name")), lower(text_at(node, "alias"))});
        all |= !node.at("column_name_alias").empty();
      }
      all |=
          kind == "STAR" || kind == "POSITIONAL_REFERENCE" || type == "PIVOT" || text_at(node, "ref_type") == "NATURAL";
      if (!kind.empty()) aliases.insert(lower(text_at(node, "alias")));
      multiplies |= text_at(node, "function_name") == "*";
    });
    std::ranges::set_intersection(tables, lone_names, std::back_inserter(tables_as_values));
  }

  std::set<std::string> names, lone_names, aliases;  // in lower case; the second lack the tables before a dot
  Names tables_as_values;                            // each stands for a whole row, unless a field has that name
  bool all = false;
  bool multiplies = false;
};

Field as_operand(Field field, const Mentions& mentions) {
  Type& type = field.type;
  if (type.kind == Kind::integer) {
    // A sum of two TINYINTs should not overflow at 127.
    field.native = {};
    type = Type::integer(type.bits == 0 || type.bits + (type.is_unsigned ? 1 : 0) > 32 ? 64 : 32);
  } else if (type.kind == Kind::number && duckdb::column_type(field) == "VARCHAR") {
    const int places = mentions.multiplies ? kFactorPlaces : kNumberPlaces;
    field.native = {};
    type = Type::decimal(kMaxDecimalDigits, type.precision == 0 ? places : std::clamp(type.scale, 0, places));
  } else if (type.kind == Kind::vector && type.element != Element::float32) {
    field = duckdb::make_field(field.name, duckdb::column_type(field));
  }
  return field;
}

// Also makes an empty table of the input, against which the query is bound.
Query::Source declare(duckdb::Session& session, const QueryInput& input, const Mentions& mentions) {
  const bool all = mentions.all || std::ranges::any_of(mentions.tables_as_values, [&](const std::string& name) {
                     return !find_field(input.fields, name);
                   });
  Query::Source source{.name = input.name}, whole;
  std::set<std::string> seen;
  for (size_t i = 0; i < input.fields.size(); ++i) {
    const Field& field = input.fields[i];
    const bool is_named = all || mentions.names.contains(lower(field.name));
    if (!seen.insert(lower(field.name)).second) {
      if (!is_named) continue;
      throw Error(ErrorKind::invalid,
                  fmt::format("SQL cannot tell '{}' from a field that differs only in case", field.name))
          .hint("rename one of them in a select step");
    }
    whole.operands.push_back({.index = i, .type = field.type, .field = as_operand(field, mentions)});
    if (is_named) source.operands.push_back(whole.operands.back());
  }
  session.execute(fmt::format("CREATE TEMPORARY TABLE {} AS {}", quoted(input.name), whole.no_rows()));
  return source;
}

}  // namespace

Schema Query::Source::fields() const {
  Schema schema;
  for (const Operand& operand : operands) schema.push_back(operand.field);
  // A table needs a column, even if its rows are only counted.
  if (schema.empty()) schema.push_back({.name = "_penstock_nothing", .type = Type::integer(64)});
  return schema;
}

std::string Query::Source::no_rows() const {
  const auto column = [](const Field& field) {
    return fmt::format("CAST(NULL AS {}) AS {}", duckdb::column_type(field), quoted(field.name));
  };
  return fmt::format("SELECT {} WHERE false", join_each(fields(), ", ", column));
}

std::string Query::over(const Names& selects) const {
  Names tables, columns, values;
  for (size_t i = 0; i < sources.size(); ++i) {
    tables.push_back(fmt::format("{} AS NOT MATERIALIZED ({})", quoted(sources[i].name), selects[i]));
  }
  for (const Field& field : result) {
    columns.push_back(fmt::format("c{}", columns.size()));
    values.push_back(duckdb::to_bridge(field, columns.back()));
  }
  return fmt::format("WITH {} SELECT {} FROM {} AS result({})", join(tables), join(values), duckdb::bracketed(sql),
                     join(columns));
}

Query prepare_query(Workspace& workspace, const std::string& sql, const std::vector<QueryInput>& inputs, Sight sight) {
  check_length(sql);
  const auto session = workspace.connect();
  try {
    Tree syntax = parse_query(*session, sql);
    int selects = 0;
    check_size(syntax, 0, selects);
    const Mentions mentions(std::move(syntax));
    Query query;
    for (const QueryInput& input : inputs)
      query.sources.emplace_back(declare(*session, input, mentions)).may_parse_json = lower(sql).contains("json");
    const Tree plan = bind_query(*session, sql);  // so that a mistake is reported as its author wrote it
    query.mixing = mixing_in(plan, {std::from_range, inputs | std::views::transform(&QueryInput::name)});
    query.sql = make_exact(*session, sql);
    check_plan(*session, query.sql, sight);
    query.result = session->describe(query.sql);
    if (query.sql != sql) {
      const Schema as_written = session->describe(sql);
      for (size_t i = 0; i < as_written.size(); ++i) query.result[i].name = as_written[i].name;
    }
    return query;
  } catch (Error& error) {
    if (is_refusal(error)) error.reclassify(ErrorKind::invalid);
    throw;
  }
}

Names names_in(Workspace& workspace, const std::string& sql) {
  check_length(sql);
  return Names(std::from_range, Mentions(parse_query(*workspace.connect(), sql)).names);
}

bool FieldNames::add(Workspace& workspace, const std::string& sql) {
  try {
    check_length(sql);
    const Mentions mentions(parse_query(*workspace.connect(), sql));
    read.insert_range(mentions.names);
    made.insert_range(mentions.aliases);
    std::ranges::set_difference(mentions.names, mentions.lone_names, std::inserter(made, made.end()));
    return !mentions.all && mentions.tables_as_values.empty();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::invalid) throw;
    return false;  // its step will say so
  }
}

std::string select_items(std::span<const NamedTexts::value_type> fields) {
  return join_each(fields, ", ",
                   [](const auto& field) { return duckdb::bracketed(field.second) + " AS " + quoted(field.first); });
}

Query prepare_fields(const NamedTexts& fields,
                     const std::function<Query(std::span<const NamedTexts::value_type>)>& prepare) {
  check_length(select_items(fields));
  try {
    return prepare(fields);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::invalid || fields.empty()) throw;
    Error first = error;
    size_t good = 0, bad = fields.size();
    while (bad - good > 1) {
      const size_t count = (good + bad) / 2;
      try {
        prepare(std::span(fields).first(count));
        good = count;
      } catch (const Error& earlier) {
        first = earlier;
        bad = count;
      }
    }
    throw Error(first.column(fields[bad - 1].first));
  }
}

}  // namespace penstock::transforms
