#include "engine/job.h"

#include <openssl/evp.h>

#include <map>

#include "core/strings.h"

namespace penstock {
namespace {

// The options that decide which rows a step gives. Secrets are left out: a digest of one could be guessed at.
struct Definition {
  const std::string& name;
  Names facts;

  void add(const std::string& text) { facts.push_back(text); }
  void add(size_t number) { add(std::to_string(number)); }
  void add(const Type& type) { add(to_string(type)); }
  template <typename Choice>
    requires std::is_enum_v<Choice>
  void add(Choice choice) {
    add(static_cast<size_t>(choice));
  }
  template <typename Second>
  void add(const std::pair<std::string, Second>& pair) {
    add_all(pair.first, pair.second);
  }
  template <typename Item>
  void add(const std::vector<Item>& items) {
    add(items.size());
    for (const Item& item : items) add(item);
  }
  void add_all(const auto&... values) { (add(values), ...); }
  void add_partition(const std::optional<Endpoint>& endpoint) {
    if (endpoint && endpoint->options.contains("partition")) add(endpoint->option("partition"));
  }

  void operator()(const InputStep& input) {
    if (input.endpoint) add_all(input.endpoint->display(), input.endpoint->option("schema"));
    add_partition(input.endpoint);
    add_all(input.table, input.query, input.path, input.filter);
  }
  void operator()(const OutputStep& output) {
    // The ledger lives in the target, so its address has no part either: it may change between runs.
    if (output.endpoint) add_all(output.endpoint->database, output.endpoint->option("schema"));
    add_partition(output.endpoint);
    add_all(name, output.table ? output.table->display() : "");
  }
  void operator()(const FilterStep& step) { add_all("filter", step.where); }
  void operator()(const RouteStep& step) { add_all("route", step.where); }
  void operator()(const ComputeStep& step) { add_all("compute", step.fields); }
  void operator()(const SelectStep& step) { add_all("select", step.keep, step.drop, step.rename, step.cast); }
  void operator()(const UnionStep& /*step*/) { add("union"); }
  void operator()(const ThrottleStep& /*step*/) { add("throttle"); }
  void operator()(const MaskStep& step) { add_all("mask", step.fields, step.method, step.keep_first, step.keep_last); }
  void operator()(const EncryptStep& step) { add_all("encrypt", step.fields, step.algorithm); }
  void operator()(const DecryptStep& step) { add_all("decrypt", step.fields, step.algorithm, step.binary); }
  void operator()(const EmbedStep& step) { add_all("embed", step.field, step.into, step.model, step.dimensions); }
  void operator()(const JoinStep& step) {
    add_all("join", step.kind, step.match);
    if (!step.as_of.empty()) add(step.as_of);
  }
  void operator()(const AggregateStep& step) { add_all("aggregate", step.by, step.fields); }
  void operator()(const DeduplicateStep& step) { add_all("deduplicate", step.key, step.keep, step.order_by); }
  void operator()(const SqlStep& step) { add_all("sql", step.query); }
};

}  // namespace

std::string job_id(const Pipeline& pipeline, const Step& step) {
  std::map<std::string, std::string> ids;
  for (const Step& next : pipeline.steps) {
    Definition definition{.name = next.name};
    std::visit(definition, next.options);
    for (const std::string& from : next.from) {
      const std::string upstream = step_named_by(from);
      definition.add(ids.at(upstream) + from.substr(upstream.size()));
    }
    ids[next.name] = identify(pipeline, std::move(definition.facts));
  }
  return ids.at(step.name);
}

std::string identify(const Pipeline& pipeline, Names facts) {
  for (std::string& fact : facts) {
    const size_t at = fact.find(pipeline.movable_folder);
    if (at != std::string::npos) fact.erase(at, pipeline.movable_folder.size());
  }
  return digest(join(facts, std::string(1, '\0')));
}

std::string keys_digest(const Pipeline& pipeline) {
  Names keys, steps;
  for (const Step& step : pipeline.steps) {
    const auto* mask = std::get_if<MaskStep>(&step.options);
    const auto* encrypt = std::get_if<EncryptStep>(&step.options);
    if (encrypt == nullptr && (mask == nullptr || mask->key.empty())) continue;
    keys.push_back(mask != nullptr ? mask->key : encrypt->key);
    steps.push_back(join(mask != nullptr ? mask->fields : encrypt->fields));
  }
  if (keys.empty()) return "";
  constexpr int kRounds = 100'000;
  const std::string secret = join(keys, "\n"), salt = join(steps, "\n");
  std::array<unsigned char, 16> bytes{};
  PKCS5_PBKDF2_HMAC(secret.data(), static_cast<int>(secret.size()), reinterpret_cast<const unsigned char*>(salt.data()),
                    static_cast<int>(salt.size()), kRounds, EVP_sha256(), bytes.size(), bytes.data());
  return digest({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

}  // namespace penstock
