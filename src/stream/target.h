#pragma once

#include "engine/conformer.h"
#include "engine/table_writer.h"
#include "stream/stored_rows.h"

namespace penstock::stream {

// One target table. It gathers changes, and writes them in phases that its Destination puts in order among the tables.
class Target : public Node {
 public:
  struct Owner {
    const OutputStep& options;
    Sink& sink;
    std::function<void(size_t bytes)> on_gathered;
    std::function<void()> before_emptying;
  };
  Target(const Context& context, const Owner& owner, Rows rows, TableName table_name);

  [[nodiscard]] Table model() const;
  // Throws unless the table has a key that identifies a row.
  void bind_to(const Table& table);
  // If the table's key may make one value of two texts, as of '1' and '01': the shape in which it takes its rows from
  // now on, with those fields converted.
  std::optional<Table> take_key_types();
  [[nodiscard]] const WritePlan& plan() const { return binding_.plan; }
  [[nodiscard]] const std::vector<size_t>& key_columns() const { return key_columns_; }  // in the input
  // Whether a row's key cannot be had from the source's primary key alone.
  [[nodiscard]] bool needs_old_rows() const;
  [[nodiscard]] bool holds_more() const;  // than the columns that we write, or has rows that refer to its own
  // Whether a delete among the changes that have come would take some of that along.
  [[nodiscard]] bool would_delete_more() const;

  void push(size_t input, Batch& batch) override;
  void truncate(size_t input, const Label& label) override;

  // Makes what has come so far the subject of the calls below, which may run on another thread while more comes.
  // False if nothing has.
  bool take_work();
  [[nodiscard]] bool moves_rows();  // to other keys, with all that they hold
  void empty_if_asked();
  // Keeps the last change of each key. Then call both of the next two, in either order.
  void collapse();
  void write_removals();
  void write_rows(bool may_set_aside);
  // Instead of those three: writes so that the table goes through every state that the source did.
  void write_in_order();
  void clear(bool is_one_of_many);

  Rows input;
  const TableName name;
  bool exists = false;
  bool is_referenced = false;  // by a foreign key

 private:
  [[nodiscard]] Place place() const { return {.step = input.step, .table = name.display(), .shape = binding_.written}; }
  void read_keys();
  [[nodiscard]] std::string_view key_of(size_t row) const {
    return std::string_view(keys_).substr(key_ends_[row], key_ends_[row + 1] - key_ends_[row]);
  }
  [[nodiscard]] bool changes_key(size_t row) const {
    return gathered_.changes[row] == Change::before_update && key_of(row) != key_of(row + 1);
  }
  [[nodiscard]] bool may_insert() const;
  void change_keys();
  void change_key(size_t row, std::optional<uint32_t> freed_by = std::nullopt);
  void conform_rows(std::span<const uint32_t> rows);
  void send_rows(bool may_set_aside);
  void send_new_rows();
  Batch& conform_keys(std::span<const uint32_t> rows);
  void send_removals(const Batch& keys);
  void remove_by_reading(const std::optional<size_t>& label_column, const Label& label);

  const Context& context_;
  const Owner& owner_;
  Binding binding_, insert_binding_, key_binding_;
  Table key_shape_;
  std::vector<size_t> key_columns_;
  std::optional<Conformer> conformer_, key_conformer_;
  std::optional<TableWriter> writer_, inserter_;
  std::unique_ptr<Writer> remover_;

  Batch incoming_, gathered_;
  std::vector<Label> to_empty_;
  std::string keys_;
  std::vector<size_t> key_ends_;
  std::vector<uint32_t> removals_;
  std::vector<uint32_t> new_rows_;  // whose keys the table cannot have
  bool has_rows_ = false;           // in the conformer
};

}  // namespace penstock::stream
