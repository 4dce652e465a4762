#pragma once

#include <milvus_proto.h>
#include <string>

#include "connectors/services/protobuf.h"
#include "core/connector.h"
#include "http/client.h"

namespace penstock::milvus {

using namespace protobuf;

using Service = proto::MilvusService;

// Values of Error::code that a caller may act on.
inline constexpr const char* kNoSuchCollection = "100";
inline constexpr const char* kTooLarge = "gRPC 8";

// Unary gRPC calls over one HTTP/2 connection.
class Connection {
 public:
  Connection(const Endpoint& endpoint, const SessionContext& context);

  // The response lasts until the next call. A call that the server turns away for now, before it has done anything, is
  // made again after a pause.
  Message call(const proto::Method& method, const std::string& database, Request& request);
  // The same, but an empty message if the server lacks the method, as Milvus Lite does some.
  Message call_if_known(const proto::Method& method, const std::string& database, Request& request);

  [[nodiscard]] const SessionContext& context() const { return context_; }

 private:
  Message exchange(const proto::Method& method, const std::string& database, Request& request);

  const SessionContext& context_;
  std::string url_, authorization_;
  http::Client client_;
  http::Reply reply_;
};

// The start of a request that names a collection.
template <typename Fields>
Request about(const TableName& collection) {
  Request request;
  request.bytes(Fields::db_name, collection.space).bytes(Fields::collection_name, collection.name);
  return request;
}

}  // namespace penstock::milvus
