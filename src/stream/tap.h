#pragma once

#include "engine/input.h"
#include "stream/checkpoint.h"
#include "stream/stored_rows.h"

namespace penstock::stream {

// One table of an input step: where its changes enter the graph.
//
// It may keep a mirror: the table's rows by primary key, as of the stream's position. Changes then go through the
// mirror, which makes one that comes twice harmless, and supplies old rows that the log leaves out. Where neither is
// needed after the first copy, the mirror then goes.
class Tap {
 public:
  Tap(const Context& context, Input& source, size_t source_piece, TableRecord& its_record, bool is_fresh);

  static std::string name_of(const std::string& step, const Origin::Piece& piece);
  [[nodiscard]] const Scan& scan() const { return input.pieces[piece].scan; }
  [[nodiscard]] bool starts_with_snapshot() const { return input.options().start == kStartWithSnapshot; }
  [[nodiscard]] bool has_old_rows() const { return is_mirrored || record.has_old_rows; }

  // Takes rows [begin, end) of a log's batch, which has the fields of `followed`.
  void apply(const Followed& followed, const Batch& changes, size_t begin, size_t end);
  void truncate();

  void fill_mirror(const Batch& rows) const;  // from any thread
  // Sends the next slice of the mirror through the graph. False if there was none.
  bool emit_slice();
  void shed_mirror();  // between windows, if it has done its work

  Input& input;
  const size_t piece;
  TableRecord& record;
  const uint64_t id;  // the same in every run
  const bool is_new;  // to the stream
  Table shape;
  Names added_fields;  // since the last start
  bool is_mirrored = false;
  bool needs_mirror = false;  // for good, as some step could not otherwise follow a TRUNCATE
  Exit exit;

 private:
  void settle_faults(Batch& batch);
  void pass_through_mirror(const Batch& batch);
  void pack(const Batch& batch, size_t row, std::optional<std::string_view> old_row, Buffer& out) const;
  void emit(Change change, std::string_view packed);

  const Context& context_;
  Label label_;
  std::vector<size_t> columns_;  // all but the label
  RowKey key_;
  std::string prefix_, cursor_key_;
  Emitter emitter_;
  std::set<std::pair<size_t, size_t>> unchanged_;  // row and column of the values that the mirror supplies
};

}  // namespace penstock::stream
