#include <fmt/format.h>
#include <algorithm>

#include "cli/running.h"
#include "pipeline/table_pattern.h"

namespace penstock::cli {
namespace {

// Each line is an expression for its table.
std::string listing(const std::vector<Table>& tables, bool qualified, bool with_sizes) {
  Names names;
  size_t width = 5;
  for (const Table& table : tables) {
    names.push_back((qualified ? spell_name(table.name.space) + "." : "") + spell_name(table.name.name));
    width = std::max(width, names.back().size());
  }
  const auto row = [width](std::string_view name, std::string_view rows, std::string_view size) {
    return fmt::format("{:{}}  {:>15}  {:>10}\n", name, width, rows, size);
  };
  std::string text = with_sizes ? row("table", "rows (about)", "size") : "";
  for (size_t i = 0; i < tables.size(); ++i) {
    text += with_sizes ? row(names[i], format_count(tables[i].rows), format_bytes(tables[i].bytes)) : names[i] + "\n";
  }
  return text;
}

int tables(const Given& given, Console& console) {
  const Endpoint endpoint = load_url(given.one("URL"), ".");
  const std::string expression = given.has("EXPR") ? given.one("EXPR") : "*";
  const bool qualified = std::ranges::any_of(parse_table_expression(expression),
                                             [](const TablePattern& pattern) { return pattern.space.has_value(); });
  const std::vector<Table> found = list_tables(endpoint, expression, engine_options(console));
  if (console.json()) {
    report_tables_as_json(found);
  } else {
    Console::print(listing(found, qualified, Console::output_is_terminal()));
  }
  return kDone;
}

}  // namespace

Command tables_command() {
  return {.name = "tables",
          .summary = "List the tables that an expression matches",
          .arguments = {{"URL", "", "The database", Argument::Count::required},
                        {"EXPR", "", "A table expression (default: *)"},
                        json_argument()},
          .examples =
              "  penstock tables mysql://etl@db1/shop\n"
              "  penstock tables 'mysql://etl:${env:PASSWORD}@db1' 'shop_*.orders_[001-100]'",
          .run = tables};
}

}  // namespace penstock::cli
