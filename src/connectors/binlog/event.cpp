#include "connectors/binlog/event.h"

#include <zlib.h>

#include "connectors/binlog/compression.h"

namespace penstock::binlog {
namespace {

// Servers write these settings first. Any other ends the search, as its size is not told.
void read_session_settings(Cursor in, Query& query) {
  enum Code : uint8_t { flags = 0, sql_mode = 1, auto_increment = 3, charsets = 4, catalog = 6 };
  while (!in.done()) {
    switch (in.byte()) {
      case flags:
      case auto_increment:
        in.take(4);
        break;
      case sql_mode:
        query.sql_mode = in.little(8);
        break;
      case catalog:
        in.take(in.byte());
        break;
      case charsets:
        query.collation = in.little(2);
        return;
      default:
        return;
    }
  }
}

}  // namespace

Event Event::read(std::string_view bytes, bool has_checksum) {
  const size_t trailer = has_checksum ? kChecksumSize : 0;
  const char* header = bytes.data();
  if (bytes.size() < kHeaderSize + trailer || load<uint32_t>(header + kSizeOffset) != bytes.size()) malformed();
  return {.type = load<EventType>(header + 4),
          .seconds = load<uint32_t>(header),
          .server_id = load<uint32_t>(header + 5),
          .end = load<uint32_t>(header + 13),
          .flags = load<uint16_t>(header + 17),
          .body = bytes.substr(kHeaderSize, bytes.size() - kHeaderSize - trailer),
          .checksummed = has_checksum ? bytes : std::string_view()};
}

void Event::verify() const {
  if (checksummed.empty()) return;
  const size_t size = checksummed.size() - kChecksumSize;
  if (crc32_z(0, reinterpret_cast<const Bytef*>(checksummed.data()), size) != load<uint32_t>(&checksummed[size]))
    throw Error(ErrorKind::failed, "an event in the binlog does not match its checksum");
}

uint64_t take_packed(Cursor& in) {
  const uint8_t first = in.byte();
  if (first < 0xFB) return first;
  if (first == 0xFB || first == 0xFF) malformed();
  return in.little(first == 0xFE ? 8 : first - 0xFA);
}

void append_little(std::string& out, uint64_t value, size_t size) {
  for (size_t i = 0; i < size; ++i) out += static_cast<char>(value >> 8 * i);
}

Query Query::read(EventType type, std::string_view body, Buffer& scratch) {
  constexpr size_t kLoadHeader = 13;
  Cursor in(body);
  in.take(8);  // the session, and the time taken
  const size_t space_size = in.byte();
  in.take(2);  // an error number
  const size_t settings_size = in.little(2);
  if (type == EventType::execute_load) in.take(kLoadHeader);
  Query query;
  read_session_settings(Cursor(in.take(settings_size)), query);
  query.space = in.take(space_size);
  in.take(1);
  query.text = type == EventType::compressed_query ? inflate_event(in.rest(), scratch) : in.rest();
  return query;
}

TableMap TableMap::read(std::string_view body) {
  Cursor in(body);
  TableMap map{.id = in.little(kTableIdSize)};
  in.take(2);
  map.space = in.take(in.byte());
  in.take(1);
  map.name = in.take(in.byte());
  in.take(1);
  map.columns = in.rest();
  return map;
}

}  // namespace penstock::binlog
