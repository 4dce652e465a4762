#include "transforms/embedding_service.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "core/back_off.h"
#include "core/error.h"
#include "core/host.h"
#include "core/strings.h"
#include "http/url.h"
#include "transforms/embedding_reply.h"

namespace penstock::transforms {
namespace {

using nlohmann::json;
using namespace std::chrono_literals;

constexpr size_t kLargestReply = size_t{256} << 20;
constexpr size_t kTriesWhileAway = 6;
constexpr int kTimeoutsWhileBusy = 10;
constexpr int kTooManyRequests = 429;

std::string embeddings_url(const std::string& written) {
  http::Url url = http::parse_url(written).value();
  const size_t query = std::min(url.target.find('?'), url.target.size());
  std::string path = url.target.substr(0, query);
  if (path.ends_with('/')) path.pop_back();
  url.target = path + (path.ends_with("/embeddings") ? "" : "/embeddings") + url.target.substr(query);
  return url.text();
}

}  // namespace

EmbeddingService::EmbeddingService(EmbedStep options, Watchdog& watchdog)
    : options_(std::move(options)), watchdog_(watchdog) {
  const auto url = http::parse_url(options_.url);
  if (!url) throw Error(ErrorKind::invalid, "`url` is not an http or https URL");
  url_ = embeddings_url(options_.url);
  const http::Client::Options transport{.proxy_variables = !is_loopback(url->host)};
  while (idle_.size() < options_.concurrency)
    idle_.push_back(std::make_unique<http::Client>(watchdog, Endpoint{}, transport));
}

http::Reply EmbeddingService::send(const std::string& body) {
  std::unique_lock lock(mutex_);
  freed_.wait(lock, [this] { return !idle_.empty(); });  // each request under way has a deadline
  const auto give_back = [this](http::Client* client) {
    const std::scoped_lock returning(mutex_);
    idle_.emplace_back(client);
    freed_.notify_one();
  };
  const std::unique_ptr<http::Client, decltype(give_back)> client(idle_.back().release(), give_back);
  idle_.pop_back();
  lock.unlock();
  http::Headers headers = {{"Content-Type", "application/json"}};
  if (!options_.key.empty()) headers.emplace_back("Authorization", "Bearer " + options_.key);
  return client->send({.method = "POST", .url = url_, .headers = headers, .body = body, .max_reply = kLargestReply});
}

std::string EmbeddingService::describe_refusal(const http::Reply& reply) const {
  constexpr size_t kShown = 300;
  const json body = json::parse(reply.body, nullptr, false);
  std::string words = is_utf8(reply.body) ? reply.body : "";
  for (const char* place : {"/message", "/error", "/error/message"}) {
    const json::json_pointer pointer(place);
    if (body.contains(pointer) && body[pointer].is_string()) words = body[pointer];
  }
  for (size_t at = 0; !options_.key.empty() && (at = words.find(options_.key, at)) != std::string::npos; at += 3)
    words.replace(at, options_.key.size(), "***");
  return fmt::format("the embedding service answered {}: {}", reply.status,
                     printable(first_characters(trim(words), kShown)));
}

std::vector<std::string> EmbeddingService::embed(std::span<const std::string_view> texts) {
  json request = {{"model", options_.model}, {"input", texts}};
  if (options_.dimensions != 0) request["dimensions"] = options_.dimensions;
  const std::string body = request.dump();
  const auto deadline = Watchdog::Clock::now() + kTimeoutsWhileBusy * watchdog_.timeout();
  for (size_t tries = 0, tries_while_away = 0;; ++tries) {
    std::chrono::milliseconds pause = back_off_time(tries, 250ms);
    try {
      const http::Reply reply = send(body);
      has_answered_ = true;
      if (reply.status == 200) return read_embeddings(reply.body, texts.size());
      Error refusal(ErrorKind::failed, describe_refusal(reply));
      if (reply.status == 400 || reply.status == 413 || reply.status == 422) throw refusal.reclassify(ErrorKind::data);
      if (reply.status == 401 || reply.status == 403) throw refusal.reclassify(ErrorKind::denied).hint("check `key`");
      if (reply.status == 408 || reply.status >= 500) throw refusal.reclassify(ErrorKind::transient);
      if (reply.status != kTooManyRequests) throw refusal.hint("check `url` and `model`");
      pause = std::max<std::chrono::milliseconds>(
          pause, std::chrono::seconds(std::clamp<int64_t>(to_integer(reply.header("retry-after")), 0, 3600)));
      if (Watchdog::Clock::now() + pause > deadline)
        throw refusal.hint("lower `concurrency`, or raise settings.timeout to wait longer");
    } catch (Error& error) {
      const bool is_away =
          error.kind() == ErrorKind::transient || (error.kind() == ErrorKind::unreachable && has_answered_);
      if (!is_away) throw;
      // A retry of the whole run would pay for every text again.
      if (++tries_while_away == kTriesWhileAway) throw error.reclassify(ErrorKind::failed);
    }
    pause_for(watchdog_, pause);
  }
}

}  // namespace penstock::transforms
