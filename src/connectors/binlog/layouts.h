#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "connectors/binlog/table_layout.h"

namespace penstock::binlog {

// The layouts of the followed tables at one point in the binlog, and of the copies that gh-ost and
// pt-online-schema-change build to take their place.
class Layouts {
 public:
  // `tables` outlives this. `names_ignore_case` is the server's lower_case_table_names.
  Layouts(std::span<const Followed> tables, bool names_ignore_case);

  static std::vector<TableName> copies_of(const TableName& table);

  [[nodiscard]] std::optional<size_t> find_table(std::string_view space, std::string_view name) const;
  [[nodiscard]] const TableLayout* find(const TableName& table) const;
  [[nodiscard]] const Followed& original_of(const TableName& copy) const {
    return *followed(originals_.at(folded(copy)));
  }
  [[nodiscard]] bool concerns(const TableName& table) const;
  [[nodiscard]] bool concerns(const Statement& statement) const;
  void set(const TableName& table, TableLayout layout) { layouts_[folded(table)] = std::move(layout); }

  [[nodiscard]] std::string save() const;
  void load(std::string_view saved);

  // Follows a statement, whose character set is the database's if it names none, and adds the `truncate` and `widened`
  // events that it means. Throws if it changes rows of a followed table in any other way.
  void apply(const Statement& statement, std::vector<LogEvent>& events);

  // Takes a table's layout back to before `statements`, which led to it. False if they do not tell what it was.
  bool undo(const TableName& table, std::span<const Statement> statements);

 private:
  [[nodiscard]] TableName folded(const TableName& table) const;
  [[nodiscard]] const Followed* followed(const TableName& table) const;
  void create(const Statement& statement);
  void alter(const Statement& statement, std::vector<LogEvent>& events);
  void rename(const TableName& from, const TableName& to, std::vector<LogEvent>& events);
  void replace(const Followed& table, TableLayout layout, std::vector<LogEvent>& events);
  void drop(const TableName& table);

  std::span<const Followed> tables_;
  bool names_ignore_case_;
  std::map<TableName, size_t> indexes_;
  std::map<TableName, TableName> originals_;  // of each name that a copy may have
  std::map<TableName, TableLayout> layouts_;
  mutable TableName sought_;  // keeps its memory from one search to the next
};

}  // namespace penstock::binlog
