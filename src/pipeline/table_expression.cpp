#include "pipeline/table_expression.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/strings.h"
#include "pipeline/mistakes.h"
#include "pipeline/table_pattern.h"

namespace penstock {
namespace {

// The names of one space, or the spaces of a catalog.
class Listing {
 public:
  void add(const std::string& name, bool only_by_name) {
    by_folded_name_.emplace(lower(name), name);
    if (only_by_name) only_by_name_.insert(name);
  }

  // Letter case counts, unless then nothing matches.
  [[nodiscard]] Names find(const NamePattern& pattern) const {
    NamePattern folded = pattern;
    for (std::string& piece : folded.pieces) piece = lower(piece);
    const std::string& prefix = folded.pieces.front();
    Names exact, similar;
    for (auto at = by_folded_name_.lower_bound({prefix, ""}); at != by_folded_name_.end(); ++at) {
      const auto& [folded_name, name] = *at;
      if (pattern.is_exact() ? folded_name != prefix : !folded_name.starts_with(prefix)) break;
      if (!folded.matches(folded_name) || (!pattern.is_exact() && only_by_name_.contains(name))) continue;
      (pattern.matches(name) ? exact : similar).push_back(name);
    }
    if (!exact.empty()) return exact;
    if (pattern.is_exact() && similar.size() > 1) {
      throw mistake(shown(pattern.display()) + " could be any of " + join(similar),
                    "write it in its exact letter case");
    }
    return similar;
  }

  [[nodiscard]] Names names() const {
    Names names;
    for (const auto& [folded_name, name] : by_folded_name_) names.push_back(name);
    return names;
  }

 private:
  std::set<std::pair<std::string, std::string>> by_folded_name_;
  std::set<std::string> only_by_name_;
};

// Asks the catalog each question once.
class Matcher {
 public:
  explicit Matcher(Catalog& catalog) : catalog_(catalog) {}

  std::vector<TableName> match(const TablePattern& pattern) {
    const Names spaces = spaces_of(pattern);
    std::vector<TableName> found;
    for (const std::string& space : spaces) {
      for (std::string& name : tables_in(space).find(pattern.table))
        found.push_back({.space = space, .name = std::move(name)});
    }
    // A misspelt exception would let the table through, but a pattern may well have nothing to leave out.
    if (found.empty() && (!pattern.excludes || pattern.table.is_exact())) throw no_match(pattern, spaces.front());
    return found;
  }

 private:
  const Listing& all_spaces() {
    if (!spaces_) {
      spaces_.emplace();
      for (const std::string& space : catalog_.list_spaces()) spaces_->add(space, false);
    }
    return *spaces_;
  }

  const Listing& tables_in(const std::string& space) {
    const auto [listing, is_new] = tables_.try_emplace(space);
    if (is_new) {
      for (const auto& [name, derived] : catalog_.list_tables(space)) {
        listing->second.add(name, derived || name.starts_with(kWorkTablePrefix));
      }
    }
    return listing->second;
  }

  Names spaces_of(const TablePattern& pattern) {
    if (!pattern.space) {
      if (default_space_.empty()) default_space_ = catalog_.default_space();
      // Files have one space, which has no name.
      if (!default_space_.empty() || all_spaces().names() == Names{""}) return {default_space_};
      throw mistake("the connection names no database in which to find " + shown(pattern.table.display()),
                    "end the URL with /database, or write database.table");
    }
    Names spaces = all_spaces().find(*pattern.space);
    if (!spaces.empty()) return spaces;
    // The system's own spaces are not listed, but can be named.
    const std::string written = pattern.space->display();
    if (pattern.space->is_exact() && !tables_in(written).names().empty()) return {written};
    throw Error(ErrorKind::failed, "no database or schema matches " + shown(written))
        .table(written + "." + pattern.table.display())
        .hint(suggest(written, all_spaces().names()));
  }

  Error no_match(const TablePattern& pattern, const std::string& first_space) {
    const std::string table = pattern.table.display();
    const std::string name = (pattern.space ? pattern.space->display() : first_space) + "." + table;
    const std::string hint =
        table.contains(',') ? "separate tables with ;" : suggest(table, tables_in(first_space).names());
    if (!pattern.table.is_exact()) return Error(ErrorKind::failed, "no table matches " + shown(name)).hint(hint);
    return Error(ErrorKind::failed, "there is no such table, or the account may not see it").table(name).hint(hint);
  }

  Catalog& catalog_;
  std::string default_space_;
  std::optional<Listing> spaces_;
  std::map<std::string, Listing> tables_;
};

}  // namespace

std::vector<TableName> match_tables(std::string_view expression, Catalog& catalog) {
  Matcher matcher(catalog);
  std::vector<TableName> tables;
  std::set<TableName> seen, excluded;
  for (const TablePattern& pattern : parse_table_expression(expression)) {
    for (TableName& table : matcher.match(pattern)) {
      if (pattern.excludes) {
        excluded.insert(std::move(table));
      } else if (seen.insert(table).second) {
        tables.push_back(std::move(table));
      }
    }
  }
  std::erase_if(tables, [&](const TableName& table) { return excluded.contains(table); });
  if (tables.empty()) throw Error(ErrorKind::failed, "the table expression leaves out every table that it matches");
  return tables;
}

}  // namespace penstock
