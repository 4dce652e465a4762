#pragma once

#include <set>

#include "pipeline/pipeline.h"
#include "transforms/join_layout.h"

namespace penstock::stream {

// Which fields of a step tell its rows apart. A source column is an atom, and a field holds the atoms whose values
// it gives away.
struct Identity {
  using Atoms = std::set<size_t>;
  struct Lineage {
    Atoms atoms;
    bool padded = false;  // an outer join makes it NULL in a row without a match
  };
  std::vector<Lineage> fields;
  std::vector<Atoms> keys;  // no two rows agree on all the atoms of one of these
  size_t atom_count = 0;
  bool may_clash = false;       // the keys held in each source table, but a union or a cast may have merged some
  std::optional<size_t> label;  // the atom of source_table_field

  // `shape.unique_keys` count if none of their fields can be NULL.
  static Identity of_table(const Table& shape);
  static Identity of_groups(size_t key_fields, size_t all_fields);
  static Identity of_union(std::span<const Identity> inputs, std::span<const Table> shapes, const Table& result);
  // With `one_match`, a left row has at most one right row whatever the right's keys.
  static Identity of_join(const Identity& left, const Identity& right, const transforms::JoinLayout& layout,
                          bool one_match);
  // After a step that works row by row.
  [[nodiscard]] Identity after(const penstock::Step& step, const Schema& input, const Schema& output) const;

  [[nodiscard]] Atoms atoms_in(std::span<const size_t> columns) const;
  [[nodiscard]] bool is_identified_by(std::span<const size_t> columns) const;
  // The fields of the first key that is there in full.
  [[nodiscard]] std::optional<std::vector<size_t>> find_key(bool allows_padded) const;
  // The fields by which a step may store a row; nothing if only the whole row will do.
  [[nodiscard]] std::optional<std::vector<size_t>> stored_key() const {
    return may_clash ? std::nullopt : find_key(true);
  }
};

}  // namespace penstock::stream
