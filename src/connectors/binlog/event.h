#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "connectors/changes/cursor.h"
#include "core/buffer.h"

namespace penstock::binlog {

using changes::big_endian;
using changes::Cursor;
using changes::little_endian;
using changes::malformed;

enum class EventType : uint8_t {
  query = 2,
  stop = 3,
  rotate = 4,
  int_variable = 5,
  append_block = 9,
  delete_file = 11,
  random_seed = 13,
  user_variable = 14,
  format_description = 15,
  xid = 16,
  begin_load = 17,
  execute_load = 18,
  table_map = 19,
  write_rows_v1 = 23,
  update_rows_v1 = 24,
  delete_rows_v1 = 25,
  incident = 26,
  heartbeat = 27,
  ignorable = 28,
  rows_query = 29,
  write_rows = 30,
  update_rows = 31,
  delete_rows = 32,
  gtid = 33,
  anonymous_gtid = 34,
  previous_gtids = 35,
  transaction_context = 36,
  view_change = 37,
  xa_prepare = 38,
  partial_update_rows = 39,
  compressed_transaction = 40,
  heartbeat_v2 = 41,
  tagged_gtid = 42,
  // MariaDB's own
  annotate_rows = 160,
  checkpoint = 161,
  domain_gtid = 162,
  gtid_list = 163,
  start_encryption = 164,
  compressed_query = 165,
  compressed_write_rows = 166,
  compressed_update_rows = 167,
  compressed_delete_rows = 168,
};

constexpr bool is_query(EventType type) {
  return type == EventType::query || type == EventType::compressed_query || type == EventType::execute_load;
}

struct Event {
  static constexpr size_t kHeaderSize = 19, kChecksumSize = 4, kSizeOffset = 9;
  static constexpr uint16_t kArtificial = 0x20, kIgnorable = 0x80;

  EventType type;
  uint32_t seconds, server_id;
  uint32_t end;  // in its file, modulo 4 GB; 0 if not told
  uint16_t flags;
  std::string_view body;
  std::string_view checksummed;  // all of it, if it has a checksum

  static Event read(std::string_view bytes, bool has_checksum);
  void verify() const;
};

// The length-encoded integer of the client protocol.
uint64_t take_packed(Cursor& in);
inline std::string_view take_counted(Cursor& in) { return in.take(take_packed(in)); }
inline bool has_bit(std::string_view bitmap, size_t bit) { return (bitmap[bit / 8] >> (bit % 8) & 1) != 0; }

void append_little(std::string& out, uint64_t value, size_t size);

struct Query {
  std::string_view space;  // the session's database
  std::string_view text;
  uint64_t sql_mode = 0;
  unsigned collation = 0;  // of the text

  // A compressed text is unpacked into `scratch`.
  static Query read(EventType type, std::string_view body, Buffer& scratch);
};

struct TableMap {
  uint64_t id;
  std::string_view space, name;
  std::string_view columns;  // the rest of the event

  static TableMap read(std::string_view body);
};

inline constexpr size_t kTableIdSize = 6;

}  // namespace penstock::binlog
