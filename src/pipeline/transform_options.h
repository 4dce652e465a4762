#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/types.h"

// The options of the steps between an input and an output.
namespace penstock {

using NamedTexts = std::vector<std::pair<std::string, std::string>>;  // in the order written

struct FilterStep {
  std::string where;
};

struct RouteStep {
  std::string where;
};

struct ComputeStep {
  NamedTexts fields;  // name, expression
};

struct SelectStep {
  Names keep, drop;
  NamedTexts rename;  // old name, new name
  std::vector<std::pair<std::string, Type>> cast;
  bool numbered = false;  // the input's fields are first named column_1, column_2 and so on
};

struct UnionStep {};

struct ThrottleStep {
  size_t rows_per_second = 0, bytes_per_second = 0;  // 0: any
};

enum class MaskMethod : uint8_t { hash, partial };

struct MaskStep {
  Names fields;
  MaskMethod method = MaskMethod::hash;
  std::string key;  // a secret; may be empty
  size_t keep_first = 0, keep_last = 4;
};

enum class CipherAlgorithm : uint8_t { aes_gcm, sm4_gcm };

struct EncryptStep {
  Names fields;
  CipherAlgorithm algorithm = CipherAlgorithm::aes_gcm;
  std::string key;  // a secret, as bytes
};

struct DecryptStep {
  Names fields;
  CipherAlgorithm algorithm = CipherAlgorithm::aes_gcm;
  std::string key;  // a secret, as bytes
  bool binary = false;
};

struct EmbedStep {
  std::string field, into = "embedding";
  std::string url, model;
  std::string key;        // a secret; may be empty
  size_t dimensions = 0;  // 0: the model's own
  size_t batch_rows = 64, concurrency = 4;
};

enum class JoinKind : uint8_t { inner, left, right, full };

struct JoinStep {
  JoinKind kind = JoinKind::inner;
  NamedTexts match;  // left field, right field
  NamedTexts as_of;  // at most one pair: the left's event time, and the time from which a right row holds
  std::chrono::milliseconds delay = std::chrono::minutes(1);
  bool lookup = false;
  std::chrono::milliseconds cache{0};
};

struct AggregateStep {
  Names by;
  NamedTexts fields;  // name, expression
};

enum class Keep : uint8_t { first, last };

struct DeduplicateStep {
  Names key;  // empty for all fields
  Keep keep = Keep::first;
  Names order_by;  // each a field, which " desc" or " asc" may follow
};

struct SqlStep {
  std::string query;
};

// An entry of `from` is the name of a step, or of a route and one of its exits: "large.true".
inline std::string step_named_by(std::string_view from) { return std::string(from.substr(0, from.find('.'))); }

}  // namespace penstock
