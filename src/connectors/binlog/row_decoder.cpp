#include "connectors/binlog/row_decoder.h"

#include <algorithm>

#include "connectors/binlog/column_definition.h"
#include "connectors/binlog/compression.h"
#include "connectors/binlog/json_binary.h"
#include "connectors/changes/row_lookup.h"
#include "connectors/changes/schema_change.h"
#include "connectors/mysql/row_decoder.h"

namespace penstock::binlog {
namespace {

using changes::cannot_follow;

constexpr size_t kBytesAtOnce = 256 << 10, kValuesAtOnce = 32 << 10;

Change change_of(EventType type) {
  using enum EventType;
  if (type == write_rows || type == write_rows_v1 || type == compressed_write_rows) return Change::insert;
  const bool deletes = type == delete_rows || type == delete_rows_v1 || type == compressed_delete_rows;
  return deletes ? Change::remove : Change::before_update;
}

// MariaDB's JSON is text, to the binlog and to DDL.
Field as_stored(const Field& field) {
  if (field.type.kind != Kind::json || field.native.charset.empty()) return field;
  return field_of({.name = field.name, .type = "longtext", .charset = field.native.charset});
}

Error unlogged_alter(const Followed& followed) {
  return cannot_follow(followed.table.name,
                       "the rows in the binlog do not have the columns that its statements gave the table, as after "
                       "an ALTER TABLE with sql_log_bin off");
}

}  // namespace

Charset* Charsets::find(const std::string& name) {
  if (name.empty() || Charset::needs_no_converting(name)) return nullptr;
  const auto ask = [this, name](uint32_t first, size_t count) { return inquiries_.to_utf8(name, first, count); };
  return &charsets_.try_emplace(name, name, ask).first->second;
}

RowDecoder::RowDecoder(const Followed& followed, const TableLayout& layout, std::string_view table_map, bool mariadb,
                       Charsets& charsets, Inquiries& inquiries)
    : followed_(followed), inquiries_(inquiries), table_map_(table_map), cells_(read_cells(table_map)) {
  match_columns(layout, mariadb, charsets);
}

void RowDecoder::match_columns(const TableLayout& layout, bool mariadb, Charsets& charsets) {
  // MariaDB keeps the hash of a long unique key in a hidden column at the end.
  const auto is_hash = [&](const Cell& cell) { return mariadb && cell.wire == WireType::int64; };
  if (cells_.size() < layout.columns.size() ||
      !std::all_of(cells_.begin() + std::ssize(layout.columns), cells_.end(), is_hash))
    throw unlogged_alter(followed_);
  for (size_t i = 0; i < layout.columns.size(); ++i) {
    if (may_hide_fraction(cells_[i])) set_hidden_fraction(cells_[i], field_of(layout.columns[i]).type.scale);
  }

  for (size_t index = 0; index < followed_.fields.size(); ++index) {
    const Field& field = followed_.fields[index];
    const ColumnLayout* column = layout.find(field.name);
    if (column == nullptr) {
      if (std::ranges::contains(followed_.table.key, field.name)) throw changes::key_changed(followed_.table.name);
      missing_.push_back(index);
      continue;
    }
    const Field logged = field_of(*column);
    if (!changes::keeps_values(logged, as_stored(field)))
      throw changes::outgrown(followed_, field, logged, inquiries_.describe(followed_.table.name));
    Cell& cell = cells_[column - layout.columns.data()];
    if (!choose_reader(cell, logged, field, charsets.find(column->charset)))
      throw unlogged_alter(followed_).column(field.name);
    cell.index = index;
    cell.mend_label = [this, logged](size_t number, std::string& label) {
      const auto exact = inquiries_.find_label(followed_.table.name, logged, number);
      if (exact && catalog_label(*exact) == label) label = *exact;
    };
  }
}

void RowDecoder::select(Image& image, std::string_view bitmap) {
  if (image.bitmap == bitmap) return;
  image.cells.clear();
  for (size_t i = 0; i < cells_.size(); ++i) {
    if (has_bit(bitmap, i)) {
      image.cells.push_back(&cells_[i]);
    } else if (cells_[i].read != nullptr) {
      throw cannot_follow(followed_.table.name,
                          "the binlog leaves out this column of a row, as a session has set binlog_row_image",
                          std::string("have every session use binlog_row_image = FULL, and ") + changes::kCopyAgainHint)
          .column(followed_.fields[cells_[i].index].name);
    }
  }
  if (image.cells.empty()) malformed();
  image.bitmap = bitmap;
}

void RowDecoder::start(EventType type, std::string_view body) {
  Cursor in(body);
  in.take(kTableIdSize + 2);
  if (type >= EventType::write_rows && type <= EventType::partial_update_rows) in.take(in.little(2) - 2);
  if (take_packed(in) != cells_.size() || cells_.empty()) malformed();
  change_ = change_of(type);
  has_patches_ = type == EventType::partial_update_rows;
  const size_t bitmap_size = (cells_.size() + 7) / 8;
  select(first_, in.take(bitmap_size));
  if (change_ == Change::before_update) select(second_, in.take(bitmap_size));
  rows_ = Cursor(type >= EventType::compressed_write_rows ? inflate_event(in.rest(), inflated_) : in.rest());
}

bool RowDecoder::append(Batch& batch) {
  const size_t first_row = batch.rows, bytes = rows_.rest().size();
  const size_t last_row = first_row + kValuesAtOnce / cells_.size() + 1;
  batch.changes.resize(batch.rows, Change::insert);
  while (!rows_.done() && batch.rows < last_row && bytes - rows_.rest().size() < kBytesAtOnce) {
    batch.grow(2);
    read_row(first_, change_, batch);
    if (change_ == Change::before_update) read_row(second_, Change::after_update, batch);
  }
  for (size_t i = 0; i < followed_.fields.size(); ++i)
    mysql::reject_invalid_text(followed_.fields[i], i, first_row, batch);
  return !rows_.done();
}

// The JSON columns for which the next row has the steps that lead to the value.
std::vector<const Cell*> RowDecoder::take_patched_cells() {
  std::vector<const Cell*> patched;
  if ((take_packed(rows_) & 1) == 0) return patched;
  const std::string_view bitmap = rows_.take((std::ranges::count(cells_, WireType::json, &Cell::wire) + 7) / 8);
  size_t bit = 0;
  for (const Cell& cell : cells_) {
    if (cell.wire == WireType::json && has_bit(bitmap, bit++)) patched.push_back(&cell);
  }
  return patched;
}

void RowDecoder::read_row(const Image& image, Change change, Batch& batch) {
  std::vector<const Cell*> patched;
  if (has_patches_ && change == Change::after_update) [[unlikely]]
    patched = take_patched_cells();
  Cursor in = rows_;
  const std::string_view nulls = in.take((image.cells.size() + 7) / 8);
  const size_t row = batch.rows;
  Column* columns = batch.columns.data();
  size_t bit = 0;
  for (Cell* cell : image.cells) {
    if (has_bit(nulls, bit++)) {
      if (cell->read != nullptr) columns[cell->index].set_null(row);
      cell->last = {};
      continue;
    }
    const std::string_view value = in.take(cell->prefix == 0 ? cell->width : in.little(cell->prefix));
    if (cell->read == nullptr) continue;
    Column& column = columns[cell->index];
    if (!patched.empty() && std::ranges::contains(patched, cell)) [[unlikely]] {
      append_patched_json(cell->last, value, column.heap());
      column.end_bytes(row);
    } else {
      cell->read(value, *cell, column, row);
      cell->last = value;
    }
  }
  rows_ = in;

  if (!missing_.empty()) [[unlikely]] {
    if (change == Change::insert || change == Change::after_update) {
      if (!inquiries_.look_up(followed_, missing_, batch)) changes::note_gone(followed_, missing_, batch);
    } else {
      for (const size_t index : missing_) columns[index].set_null(row);
    }
  }
  changes::add_row(batch, change);
}

}  // namespace penstock::binlog
