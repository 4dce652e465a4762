#include "server/refusal.h"

#include <map>

namespace penstock::server {

Refusal& Refusal::with(std::string_view name, Json value) {
  error.set(name, std::move(value));
  return *this;
}

Refusal& Refusal::beside(std::string_view name, Json value) {
  extra.set(name, std::move(value));
  return *this;
}

Refusal refusal(int status, const std::string& message) {
  static const std::map<int, const char*> kKinds = {
      {400, "invalid"},   {401, "unauthenticated"}, {403, "forbidden"}, {404, "not_found"}, {409, "conflict"},
      {413, "too_large"}, {414, "too_large"},       {415, "invalid"},   {422, "failed"},    {429, "throttled"}};
  return {status, {{"kind", kKinds.at(status)}, {"message", message}}};
}

Refusal invalid(const std::string& field, const std::string& message) {
  return refusal(400, message).with("field", field);
}

Refusal not_found(const std::string& what) { return refusal(404, "there is no such " + what); }

Json error_json(const std::exception& exception) {
  if (const auto* refused = dynamic_cast<const Refusal*>(&exception)) return refused->error;
  const auto* error = dynamic_cast<const Error*>(&exception);
  if (error == nullptr) return {{"kind", "failed"}, {"message", exception.what()}};

  constexpr const char* kKinds[] = {"invalid",   "failed",     "denied",      "data",
                                    "transient", "contention", "unreachable", "cancelled"};
  const Error::Parts& parts = error->parts();
  Json json = {{"kind", kKinds[static_cast<size_t>(parts.kind)]}, {"message", parts.message}};
  const Json context = {{"step", parts.step}, {"table", parts.table}, {"column", parts.column},
                        {"key", parts.key},   {"code", parts.code},   {"hint", parts.hint}};
  for (const std::string& name : context.names()) {
    if (!context[name].text().empty()) json.set(name, context[name]);
  }
  return json;
}

}  // namespace penstock::server
