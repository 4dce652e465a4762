#include "connectors/milvus/connection.h"

#include <fmt/format.h>
#include <algorithm>
#include <bit>

#include "core/back_off.h"
#include "core/strings.h"
#include "http/url.h"

namespace penstock::milvus {
namespace {

using namespace std::chrono_literals;
using proto::ErrorCode;
using proto::Status;

constexpr size_t kLargestReply = size_t{256} << 20;
constexpr const char* kUnimplemented = "gRPC 12";
constexpr const char* kLoginHint = "check the user and password; an API key goes in the URL as ?token=KEY";

Error grpc_error(const http::Reply& reply) {
  constexpr int kCancelled = 1, kDeadline = 4, kDenied = 7, kAborted = 10, kUnavailable = 14, kUnauthenticated = 16;
  const std::string status = reply.header("grpc-status");
  if (status.empty()) {
    const bool is_passing = reply.status == 200 || reply.status == 429 || reply.status >= 502;
    return Error(is_passing ? ErrorKind::transient : ErrorKind::failed,
                 fmt::format("the server answered with HTTP status {}, but not in gRPC", reply.status))
        .hint("check that the port is Milvus's own");
  }
  const int64_t code = to_integer(status);
  std::string text = printable(http::percent_decode(reply.header("grpc-message")));
  Error error(ErrorKind::failed, text.empty() ? "the call failed with gRPC status " + status : std::move(text));
  if (code == kCancelled || code == kDeadline || code == kAborted || code == kUnavailable)
    error.reclassify(ErrorKind::transient);
  if (code == kDenied) error.reclassify(ErrorKind::denied);
  if (code == kUnauthenticated || error.parts().message.contains("auth check")) error.hint(kLoginHint);
  return error.code("gRPC " + status);
}

// Over a rate limit, or short of memory or disk.
bool is_turned_away(const Message& status) {
  constexpr int kRateLimited = 8, kQuotaExceeded = 9;
  const uint64_t code = status.number(Status::code), legacy = status.number(Status::error_code);
  return code == kRateLimited || code == kQuotaExceeded || legacy == ErrorCode::RateLimit ||
         legacy == ErrorCode::ForceDeny;
}

Error status_error(const Message& status) {
  // Not ready, unavailable, too many requests, short of resources, and collections or partitions that are still
  // loading.
  constexpr auto kPassing = std::to_array<uint64_t>({1, 2, 4, 12, 103, 106, 202, 10'000, 10'001});
  constexpr uint64_t kNotLoaded = 101, kPartitionNotLoaded = 201, kNotAuthenticated = 1400, kNotPermitted = 1401;
  const uint64_t code = status.number(Status::code), legacy = status.number(Status::error_code);
  Error error(ErrorKind::failed, printable(status.bytes(Status::reason)));
  if (status.number(Status::retriable) != 0 || std::ranges::contains(kPassing, code) ||
      legacy == ErrorCode::NotReadyServe)
    error.reclassify(ErrorKind::transient);
  if (code == kNotPermitted || legacy == ErrorCode::PermissionDenied) error.reclassify(ErrorKind::denied);
  if (code == kNotAuthenticated) error.hint(kLoginHint);
  if (code == kNotLoaded || code == kPartitionNotLoaded)
    error.hint("Milvus reads only what is in its memory: give the collection an index, and load it");
  if (is_turned_away(status))
    error.reclassify(ErrorKind::failed).hint("raise the server's quota, or settings.timeout to wait longer");
  return error.code(std::to_string(code));
}

}  // namespace

Connection::Connection(const Endpoint& endpoint, const SessionContext& context)
    : context_(context),
      url_(http::url_of(endpoint, "/milvus.proto.milvus.MilvusService/").text()),
      authorization_(http::base64(endpoint.user.empty() ? endpoint.password : endpoint.user + ":" + endpoint.password)),
      client_(context.watchdog, endpoint, {.http2 = true}) {}

Message Connection::exchange(const proto::Method& method, const std::string& database, Request& request) {
  http::Headers headers = {{"content-type", "application/grpc"}, {"te", "trailers"}};
  if (!database.empty()) headers.emplace_back("dbname", database);
  if (!authorization_.empty()) headers.emplace_back("authorization", authorization_);
  reply_ = client_.send({.method = "POST",
                         .url = url_ + method.name,
                         .headers = std::move(headers),
                         .body = request.framed(),
                         .max_reply = kLargestReply});
  if (reply_.header("grpc-status") != "0") throw grpc_error(reply_);
  const std::string_view body = reply_.body;
  if (body.size() < Request::kFrameHeader || body[0] != 0 ||
      std::byteswap(load<uint32_t>(&body[1])) != body.size() - Request::kFrameHeader) {
    throw_malformed();
  }
  return Message(body.substr(Request::kFrameHeader));
}

Message Connection::call(const proto::Method& method, const std::string& database, Request& request) {
  constexpr int kTimeoutsOfPatience = 10;
  const auto deadline = Watchdog::Clock::now() + kTimeoutsOfPatience * context_.watchdog.timeout();
  for (size_t refusals = 0;; ++refusals) {
    const Message response = exchange(method, database, request);
    // Every other response has its status where this one does.
    const Message status = method.returns_bare_status ? response : response.message(proto::MutationResult::status);
    if (status.number(Status::code) == 0 && status.number(Status::error_code) == 0) return response;
    if (!is_turned_away(status) || Watchdog::Clock::now() >= deadline) throw status_error(status);
    context_.notice(
        "Milvus is turning requests away for now, so they are paced: " +
        std::string(status.number(Status::error_code) == ErrorCode::RateLimit ? "a rate limit" : "a quota") +
        " has been reached");
    pause_for(context_.watchdog, std::min<std::chrono::milliseconds>(back_off_time(refusals, 20ms), 2s));
  }
}

Message Connection::call_if_known(const proto::Method& method, const std::string& database, Request& request) {
  try {
    return call(method, database, request);
  } catch (const Error& error) {
    if (error.parts().code != kUnimplemented) throw;
    return {};
  }
}

}  // namespace penstock::milvus
