#pragma once

#include <map>
#include <string>
#include <vector>

#include "connectors/binlog/cell.h"
#include "connectors/binlog/inquiries.h"
#include "connectors/binlog/table_layout.h"

namespace penstock::binlog {

class Charsets {
 public:
  explicit Charsets(Inquiries& inquiries) : inquiries_(inquiries) {}
  Charset* find(const std::string& name);  // null if text in it needs no converting

 private:
  Inquiries& inquiries_;
  std::map<std::string, Charset> charsets_;
};

// Turns the row events of one table into batch rows, for as long as its layout and its table map stay the same.
class RowDecoder {
 public:
  RowDecoder(const Followed& followed, const TableLayout& layout, std::string_view table_map, bool mariadb,
             Charsets& charsets, Inquiries& inquiries);

  [[nodiscard]] bool serves(std::string_view table_map) const { return table_map == table_map_; }

  // `body` stays until append() has returned false.
  void start(EventType type, std::string_view body);
  // Adds the next rows of the event. False once it has no more.
  bool append(Batch& batch);

 private:
  // The columns that the rows of an event have.
  struct Image {
    std::string bitmap;
    std::vector<Cell*> cells;
  };
  void match_columns(const TableLayout& layout, bool mariadb, Charsets& charsets);
  void select(Image& image, std::string_view bitmap);
  void read_row(const Image& image, Change change, Batch& batch);
  std::vector<const Cell*> take_patched_cells();

  const Followed& followed_;
  Inquiries& inquiries_;
  std::string table_map_;
  std::vector<Cell> cells_;
  std::vector<size_t> missing_;  // fields that the table did not have yet

  Change change_ = Change::insert;  // of the first row of each change
  bool has_patches_ = false;
  Image first_, second_;
  Cursor rows_;
  Buffer inflated_;
};

}  // namespace penstock::binlog
