#include "connectors/tablestore/service.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <fmt/chrono.h>
#include <algorithm>
#include <array>
#include <random>

#include "core/back_off.h"
#include "core/strings.h"
#include "http/url.h"

namespace penstock::tablestore {
namespace {

using namespace std::chrono_literals;

// The service has done nothing, and asks for patience.
constexpr auto kBusy = std::to_array<std::string_view>(
    {"OTSRowOperationConflict", "OTSNotEnoughCapacityUnit", "OTSCapacityUnitExhausted", "OTSTableNotReady",
     "OTSPartitionUnavailable", "OTSServerBusy", "OTSStorageServerBusy", "OTSOperationThrottled"});
constexpr auto kUnknownOutcome =
    std::to_array<std::string_view>({"OTSTimeout", "OTSInternalServerError", "OTSServerUnavailable"});

constexpr auto kLongestPause = 3s;
constexpr auto kTableLoadTime = 120s;

std::string encoded(const std::array<unsigned char, EVP_MAX_MD_SIZE>& digest, unsigned size) {
  return http::base64({reinterpret_cast<const char*>(digest.data()), size});
}

std::string md5(std::string_view bytes) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  EVP_Digest(bytes.data(), bytes.size(), digest.data(), &size, EVP_md5(), nullptr);
  return encoded(digest, size);
}

}  // namespace

std::string signature(std::string_view secret, std::string_view before,
                      const std::map<std::string, std::string>& headers, std::string_view after) {
  std::string text(before);
  for (const auto& [name, value] : headers) {
    if (name.starts_with("x-ots-")) text += fmt::format("{}:{}\n", name, trim(value));
  }
  text += after;
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  HMAC(EVP_sha1(), secret.data(), static_cast<int>(secret.size()), reinterpret_cast<const unsigned char*>(text.data()),
       text.size(), digest.data(), &size);
  return encoded(digest, size);
}

Error error_in(const Message& error) {
  const std::string code = error.text(1), message = error.text(2);
  const bool passes = std::ranges::contains(kBusy, code) || std::ranges::contains(kUnknownOutcome, code) ||
                      (code == "OTSQuotaExhausted" && message.contains("Too frequent"));
  Error result(passes ? ErrorKind::transient : ErrorKind::failed, printable(code + ": " + message));
  if (code == "OTSNoPermissionAccess") result.reclassify(ErrorKind::denied);
  if (code == "OTSAuthFailed")
    result.hint("check the access key, the instance's name, and that this machine's clock is right");
  return result.code(code);
}

bool Tries::leaves_doubt(const Error& error) { return !std::ranges::contains(kBusy, error.parts().code); }

void Tries::pause_or_throw(const Error& error) {
  const std::string& code = error.parts().code;
  std::chrono::milliseconds patience = watchdog_.get().timeout();
  if (code == "OTSTableNotReady" || code == "OTSPartitionUnavailable")
    patience = std::max<std::chrono::milliseconds>(patience, kTableLoadTime);
  if (error.kind() != ErrorKind::transient || Watchdog::Clock::now() - start_ >= patience) throw error;
  // At random, so that the connections do not all come back at once.
  const auto longest = std::min<std::chrono::milliseconds>(back_off_time(failures_++, 50ms), kLongestPause);
  pause_for(watchdog_, longest / 2 + longest * (std::random_device()() % 50) / 100);
}

Service::Service(const Endpoint& endpoint, const SessionContext& context)
    : endpoint_(endpoint),
      instance_(endpoint.database.empty() ? endpoint.host.substr(0, endpoint.host.find('.')) : endpoint.database),
      secret_(endpoint.password.substr(0, endpoint.password.find(':'))),
      token_(endpoint.password.substr(std::min(secret_.size() + 1, endpoint.password.size()))),
      watchdog_(context.watchdog),
      client_(context.watchdog, endpoint) {
  if (endpoint.user.empty() || secret_.empty())
    throw Error(ErrorKind::invalid, "Tablestore needs an access key")
        .hint("give its id as the user, and its secret as the password");
}

Message Service::call(const std::string& operation, const Request& request) {
  may_have_run_twice_ = false;
  for (Tries tries(watchdog_);;) {
    try {
      exchange("/" + operation, request.message());
      return Message(reply_);
    } catch (const Error& error) {
      may_have_run_twice_ |= Tries::leaves_doubt(error);
      tries.pause_or_throw(error);
    }
  }
}

void Service::exchange(const std::string& path, std::string_view body) {
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  std::map<std::string, std::string> headers = {{"x-ots-date", fmt::format("{:%FT%T}.000Z", now)},
                                                {"x-ots-apiversion", "2015-12-31"},
                                                {"x-ots-accesskeyid", endpoint_.user},
                                                {"x-ots-instancename", instance_},
                                                {"x-ots-contentmd5", md5(body)}};
  if (!token_.empty()) headers["x-ots-ststoken"] = token_;
  headers["x-ots-signature"] = signature(secret_, path + "\nPOST\n\n", headers, "");
  headers["content-type"] = "application/x.pb2";
  http::Reply reply = client_.send({.method = "POST",
                                    .url = http::url_of(endpoint_, path).text(),
                                    .headers = {headers.begin(), headers.end()},
                                    .body = body});
  const bool is_intact = reply.header("x-ots-contentmd5") == md5(reply.body);
  if (reply.status / 100 != 2) {
    // A gateway's answer is no message of the service.
    if (reply.body.starts_with('\n') && reply.body.find("OTS") == 2) throw error_in(Message(reply.body));
    throw Error(reply.status >= 500 ? ErrorKind::transient : ErrorKind::failed,
                fmt::format("{} answered with HTTP status {}", endpoint_.host, reply.status))
        .hint("check that the URL names the instance's endpoint");
  }
  if (reply.header("authorization") != "OTS " + endpoint_.user + ":" + signature(secret_, "", reply.headers, path))
    throw Error(ErrorKind::failed, "the reply is not signed with the access key")
        .hint("check that the URL names the instance's endpoint");
  if (!is_intact) throw Error(ErrorKind::transient, "the reply was damaged on its way");
  reply_ = std::move(reply.body);
}

}  // namespace penstock::tablestore
