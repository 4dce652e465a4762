#include "server/stray_secrets.h"

#include <fmt/format.h>
#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "core/strings.h"
#include "core/types.h"
#include "server/drafts.h"
#include "server/refusal.h"

namespace penstock::server {
namespace {

constexpr std::string_view kKeyedSteps = "mask encrypt decrypt embed";

bool may_hold_secret(const std::string& text) {
  const auto has = [&](std::string_view word) { return text.contains(word); };
  return (has("://") && (has("connections") || has("@"))) || has("password") ||
         (has("key") && std::ranges::any_of(split(kKeyedSteps, ' '), has));
}

Names parameters_in(const Json& value) {
  const std::string text = value.dump();
  Names names;
  for (const std::string_view rest : split(text, '$') | std::views::drop(1)) {
    if (rest.starts_with('{')) names.emplace_back(rest.substr(1, rest.find('}') - 1));
  }
  return names;
}

class Defaults {
 public:
  explicit Defaults(Json& params) {
    for (const auto [name, value] : std::views::zip(params.names(), params.items())) {
      if (!value.is_null()) values_.emplace(name, Default{&value, value.text().contains("://")});
    }
  }

  [[nodiscard]] bool bring_url_to(const Json& value) const {
    return std::ranges::any_of(parameters_in(value), [this](const std::string& name) {
      return values_.contains(name) && values_.at(name).has_url;
    });
  }

  // A default may refer to further ones.
  void drop_those_in(const Json& removed, Json& notices) {
    for (Names names = parameters_in(removed); !names.empty();) {
      const auto found = values_.find(names.back());
      names.pop_back();
      if (found == values_.end() || found->second.value->is_null()) continue;
      names.append_range(parameters_in(std::exchange(*found->second.value, {})));
      notices.push(fmt::format("the default of the parameter {} is left out with it", found->first));
    }
  }

 private:
  struct Default {
    Json* value;
    bool has_url;
  };
  std::map<std::string, Default> values_;
};

bool holds_secret(Store& store, const Json& step, const std::string& option, const Defaults& defaults) {
  const std::string value = step[option].dump();
  if (option != "key") return value.contains("://") || defaults.bring_url_to(step[option]);
  return is_listed(step["type"].text(), kKeyedSteps) && !step[option].is_null() && !value.starts_with("\"${env:") &&
         store.value("SELECT 1 FROM sources WHERE name = ?", {step[option]}).is_null();
}

}  // namespace

std::string without_secrets(Store& store, const std::string& text, Json& notices) {
  Json document = document_of(text);
  if (document.is_null() && may_hold_secret(text)) {
    throw invalid("text",
                  "the text is not valid YAML, and may hold a connection's URL or a key, which the server never stores")
        .with("hint", "correct it, and name a data source in place of any secret");
  }
  const size_t noticed = notices.items().size();
  Json steps = document["steps"], params = document["params"];
  Defaults defaults(params);
  if (document.has("connections")) {
    const Json connections = document.take("connections");
    notices.push("'connections' is left out; these must be the names of data sources: " + join(connections.names()));
    defaults.drop_those_in(connections, notices);
  }
  for (Json& step : steps.items()) {
    for (const std::string option : {"connection", "url", "key"}) {
      if (!holds_secret(store, step, option, defaults)) continue;
      notices.push(fmt::format("'{}' is left out of the step {}: it takes the name of a data source", option,
                               step["name"].text()));
      defaults.drop_those_in(step.take(option), notices);
    }
  }
  if (notices.items().size() == noticed) return text;
  if (!params.is_null()) document.set("params", params);
  return yaml_of(steps.is_null() ? document : document.set("steps", steps));
}

}  // namespace penstock::server
