#include "connectors/binlog/compression.h"

#include <zlib.h>
#include <zstd.h>

#include <memory>

#include "connectors/binlog/event.h"

namespace penstock::binlog {
namespace {

constexpr uint64_t kLargestEvent = (uint64_t{1} << 30) + (1 << 20);  // max_allowed_packet at most, and its headers

// One byte that ends in the size of the length, the length, and then deflated bytes.
std::string_view inflate_counted(std::string_view packed, int window_bits, Buffer& scratch) {
  constexpr uint64_t kBestRatio = 1032;
  Cursor in(packed);
  const uint64_t size = in.big(in.byte() & 7);
  if (size > kLargestEvent || size > packed.size() * kBestRatio) malformed();
  scratch.resize(size);
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(in.rest().data())),
                  .avail_in = static_cast<uInt>(in.rest().size()),
                  .next_out = reinterpret_cast<Bytef*>(scratch.data()),
                  .avail_out = static_cast<uInt>(size)};
  if (inflateInit2(&stream, window_bits) != Z_OK) throw std::bad_alloc();
  const int outcome = inflate(&stream, Z_FINISH);
  inflateEnd(&stream);
  if (outcome != Z_STREAM_END || stream.avail_out != 0) malformed();
  return scratch.view();
}

// Returns the start of an event that is not whole yet.
std::string_view take_whole_events(std::string_view bytes, const std::function<void(std::string_view)>& take) {
  while (bytes.size() >= Event::kHeaderSize) {
    const auto size = load<uint32_t>(&bytes[Event::kSizeOffset]);
    if (size < Event::kHeaderSize || size > kLargestEvent) malformed();
    if (size > bytes.size()) break;
    take(bytes.substr(0, size));
    bytes.remove_prefix(size);
  }
  return bytes;
}

}  // namespace

std::string_view inflate_event(std::string_view packed, Buffer& scratch) {
  return inflate_counted(packed, MAX_WBITS, scratch);
}

std::string_view inflate_value(std::string_view stored, Buffer& scratch) {
  if (stored.empty()) return stored;
  if (stored[0] == 0) return stored.substr(1);
  const bool lacks_wrapper = (stored[0] & 8) != 0;
  return inflate_counted(stored, lacks_wrapper ? -MAX_WBITS : MAX_WBITS, scratch);
}

void unpack_transaction(std::string_view body, const std::function<void(std::string_view)>& take) {
  constexpr uint64_t kMethodField = 2, kZstd = 0, kUncompressed = 255;
  Cursor in(body);
  uint64_t method = kZstd;
  while (const uint64_t field = take_packed(in)) {
    Cursor value(take_counted(in));
    if (field == kMethodField) method = take_packed(value);
  }
  if (method == kUncompressed) {
    if (!take_whole_events(in.rest(), take).empty()) malformed();
    return;
  }
  if (method != kZstd) malformed();

  // A context takes longer to make than a small transaction takes to unpack.
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  ZSTD_DCtx_reset(context.get(), ZSTD_reset_session_only);
  ZSTD_inBuffer input{.src = in.rest().data(), .size = in.rest().size()};
  constexpr size_t kStep = 64 << 10;
  Buffer events;
  for (bool more = true; more;) {
    ZSTD_outBuffer output{.dst = events.room(kStep), .size = kStep};
    if (ZSTD_isError(ZSTD_decompressStream(context.get(), &output, &input)) != 0) malformed();
    more = input.pos < input.size || output.pos == output.size;
    events.resize(events.size() + output.pos);
    const std::string_view rest = take_whole_events(events.view(), take);
    if (rest.size() == events.size()) continue;
    std::memmove(events.data(), rest.data(), rest.size());
    events.resize(rest.size());
  }
  if (!events.empty()) malformed();
}

}  // namespace penstock::binlog
