#include "spark/protocol.h"

#include "spark/codec.h"

namespace penstock::spark {

Buffer to_bytes(const Request& request) { return encode(request); }
Buffer to_bytes(const Order& order) { return encode(order); }
Buffer to_bytes(const PackedRows& rows) { return encode(rows); }
Buffer to_bytes(Verdict verdict) { return encode(verdict); }

template <typename Message>
Message from_bytes(const Buffer& bytes) {
  return decode<Message>(bytes);
}

template Request from_bytes(const Buffer& bytes);
template Order from_bytes(const Buffer& bytes);
template PackedRows from_bytes(const Buffer& bytes);
template Verdict from_bytes(const Buffer& bytes);

}  // namespace penstock::spark
