#include "connectors/streamload/verdict.h"

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>

#include "core/strings.h"

namespace penstock::streamload {
namespace {

using nlohmann::json;

struct Cause {
  std::string_view words;  // in lower case
  ErrorKind kind;
  const char* hint = "";
};

constexpr const char* kOverloadHint = "the cluster is overloaded: raise batch.bytes, or lower settings.concurrency";
constexpr const char* kPartialHint = "map every column of the table, so that the load is no partial update";
constexpr const char* kSizeHint = "lower batch.bytes; an insert is cut into batches if the account may create tables";

// The first match decides. Any other failure is taken to pass.
constexpr auto kCauses = std::to_array<Cause>({
    {"access denied", ErrorKind::denied, "check the password, and that the account may load the table"},
    {"unauthorized", ErrorKind::denied, "check the password, and that the account may load the table"},
    {"running txns", ErrorKind::transient, kOverloadHint},
    {"too many versions", ErrorKind::transient, kOverloadHint},
    {"partial update", ErrorKind::failed, kPartialHint},
    {"too many filtered rows", ErrorKind::data},
    {"data_quality_error", ErrorKind::data},
    {"data quality error", ErrorKind::data},
    {"primary key size exceed", ErrorKind::data, "use a shorter key, or raise primary_key_limit_size on the backends"},
    {"body exceed max size", ErrorKind::failed, kSizeHint},
    {"exceed the max size", ErrorKind::failed, kSizeHint},
    {"no cloud cluster", ErrorKind::failed, "name the compute cluster with cluster=NAME in the URL"},
    {"analysis_error", ErrorKind::failed},
    {"unknown table", ErrorKind::failed},
    {"unknown database", ErrorKind::failed},
    {"unknown column", ErrorKind::failed},
    {"no default value", ErrorKind::failed},
});

std::string text_at(const json& reply, const char* name) {
  const auto found = reply.find(name);
  return found != reply.end() && found->is_string() ? found->get<std::string>() : "";
}

int64_t number_at(const json& reply, const char* name) {
  const auto found = reply.find(name);
  return found != reply.end() && found->is_number_integer() ? found->get<int64_t>() : 0;
}

std::string excerpt(std::string_view text) {
  constexpr size_t kShown = 600;
  const std::string_view shown = first_characters(trim(text), kShown);
  return printable(shown) + (shown.size() < trim(text).size() ? "..." : "");
}

Error failure(const http::Reply& reply, const json& body, bool has_bad_rows) {
  std::string message = text_at(body, "Message") + text_at(body, "msg");
  if (const std::string detail = text_at(body, "data"); !detail.empty()) message += ": " + detail;
  if (message.empty()) message = fmt::format("HTTP status {}: {}", reply.status, reply.body);
  const std::string words = reply.status == 401 || reply.status == 403 ? "unauthorized" : lower(message);
  message = excerpt(message);
  const auto* cause = std::ranges::find_if(kCauses, [&](const Cause& each) { return words.contains(each.words); });
  if (cause != kCauses.end()) return Error(cause->kind, message).hint(cause->hint);
  if (has_bad_rows) return {ErrorKind::data, message};
  if (reply.status / 100 == 4 && reply.status != 408 && reply.status != 429)
    return Error(ErrorKind::failed, message).hint("check that http_port in the URL is the frontend's HTTP port");
  return {ErrorKind::transient, message};
}

}  // namespace

Verdict read_verdict(const http::Reply& reply) {
  const json body = json::parse(reply.body, nullptr, false);
  const std::string status = text_at(body, "Status");
  Verdict verdict{.earlier_finished = text_at(body, "ExistingJobStatus") == "FINISHED",
                  .loaded = number_at(body, "NumberLoadedRows"),
                  .dropped = number_at(body, "NumberFilteredRows") + number_at(body, "NumberUnselectedRows"),
                  .error_url = text_at(body, "ErrorURL")};
  if (status == "Success") {
    verdict.status = Verdict::Status::visible;
  } else if (status == "Publish Timeout") {
    verdict.status = Verdict::Status::committed;
  } else if (status == "Label Already Exists") {
    verdict.status = Verdict::Status::label_taken;
  } else {
    verdict.error = failure(reply, body, verdict.dropped > 0 || !verdict.error_url.empty());
  }
  return verdict;
}

LabelState read_label_state(const http::Reply& reply) {
  static const std::map<std::string, LabelState> kStates = {
      {"UNKNOWN", LabelState::unknown},      {"PREPARE", LabelState::running},     {"PREPARED", LabelState::running},
      {"PRECOMMITTED", LabelState::running}, {"COMMITTED", LabelState::committed}, {"VISIBLE", LabelState::visible},
      {"ABORTED", LabelState::aborted}};
  const json body = json::parse(reply.body, nullptr, false);
  const auto found = kStates.find(text_at(body, "state") + text_at(body, "data"));
  if (found == kStates.end()) throw failure(reply, body, false);
  return found->second;
}

std::string first_reason(std::string_view log, char field_end) {
  log = trim(log);
  std::string reason;
  for (const char byte : log.substr(0, std::min({log.find("\nError: "), log.find("\nReason: "), size_t{4096}})))
    reason += byte == field_end ? std::string(", ") : std::string(1, byte == '\n' ? ' ' : byte);
  // The server cuts long rows short, also in the middle of a character.
  if (!is_utf8(reason)) std::ranges::replace_if(reason, [](char byte) { return (byte & 0x80) != 0; }, '?');
  return excerpt(reason);
}

}  // namespace penstock::streamload
