#include "transforms/embedding_service.h"

#include <fmt/format.h>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/back_off.h"
#include "core/buffer.h"
#include "core/error.h"
#include "core/host.h"
#include "core/strings.h"
#include "http/url.h"

namespace penstock::transforms {
namespace {

using nlohmann::json;
using namespace std::chrono_literals;

constexpr size_t kLargestReply = size_t{256} << 20;
constexpr size_t kTriesWhileAway = 6;
constexpr int kTimeoutsWhileBusy = 10;
constexpr int kTooManyRequests = 429;

Error bad_reply(const std::string& how) {
  return Error(ErrorKind::failed, "the embedding service's reply " + how)
      .hint("check that `url` is an OpenAI-compatible endpoint");
}

std::string pack(const json& numbers) {
  if (!numbers.is_array() || numbers.empty()) throw bad_reply("has an embedding that is not a list of numbers");
  std::string packed(numbers.size() * sizeof(float), '\0');
  char* next = packed.data();
  for (const json& number : numbers) {
    const float value = number.is_number() ? number.get<float>() : NAN;
    if (!std::isfinite(value)) throw bad_reply("has an embedding with an element that is no finite float");
    next = store(next, value);
  }
  return packed;
}

std::string embeddings_url(const std::string& written) {
  http::Url url = http::parse_url(written).value();
  const size_t query = std::min(url.target.find('?'), url.target.size());
  std::string path = url.target.substr(0, query);
  if (path.ends_with('/')) path.pop_back();
  url.target = path + (path.ends_with("/embeddings") ? "" : "/embeddings") + url.target.substr(query);
  return url.text();
}

}  // namespace

// The items may come in any order.
std::vector<std::string> read_embeddings(const std::string& body, size_t count) {
  const json reply = json::parse(body, nullptr, false);
  const auto data = reply.find("data");
  if (data == reply.end() || !data->is_array()) throw bad_reply("has no list named data");
  if (data->size() != count) throw bad_reply(fmt::format("has {} embeddings for {} texts", data->size(), count));
  std::vector<std::string> vectors(count);
  for (size_t place = 0; place < count; ++place) {
    const json& item = (*data)[place];
    if (!item.contains("embedding")) throw bad_reply("has an item without an embedding");
    const auto given = item.find("index");
    const size_t index = given == item.end() ? place : (given->is_number_unsigned() ? given->get<size_t>() : count);
    if (index >= count || !vectors[index].empty()) throw bad_reply("does not give each index once");
    vectors[index] = pack(item["embedding"]);
  }
  return vectors;
}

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
