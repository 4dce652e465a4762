#include "transforms/embedding_reply.h"

#include <fmt/format.h>
#include <simdjson.h>
#include <cmath>

#include "core/buffer.h"
#include "core/error.h"

namespace penstock::transforms {
namespace {

namespace json = simdjson::dom;
using simdjson::SUCCESS;

Error bad_reply(const std::string& how) {
  return Error(ErrorKind::failed, "the embedding service's reply " + how)
      .hint("check that `url` is an OpenAI-compatible endpoint");
}

std::string pack(json::element embedding) {
  json::array numbers;
  if (embedding.get(numbers) != SUCCESS || numbers.size() == 0)
    throw bad_reply("has an embedding that is not a list of numbers");
  Buffer packed;
  for (const json::element number : numbers) {
    double given = NAN;
    if (number.get(given) != SUCCESS || !std::isfinite(static_cast<float>(given)))
      throw bad_reply("has an embedding with an element that is no finite float");
    packed.end_at(store(packed.room(sizeof(float)), static_cast<float>(given)));
  }
  return std::string(packed.view());
}

}  // namespace

// The items may come in any order.
std::vector<std::string> read_embeddings(const std::string& body, size_t count) {
  json::parser parser;
  json::array data;
  if (parser.parse(body)["data"].get(data) != SUCCESS) throw bad_reply("has no list named data");
  if (data.size() != count) throw bad_reply(fmt::format("has {} embeddings for {} texts", data.size(), count));
  std::vector<std::string> vectors(count);
  for (uint64_t place = 0; const json::element item : data) {
    json::element embedding, given;
    if (item["embedding"].get(embedding) != SUCCESS) throw bad_reply("has an item without an embedding");
    uint64_t index = place++;
    const bool is_number = item["index"].get(given) != SUCCESS || given.get(index) == SUCCESS;
    if (!is_number || index >= count || !vectors[index].empty()) throw bad_reply("does not give each index once");
    vectors[index] = pack(embedding);
  }
  return vectors;
}

}  // namespace penstock::transforms
