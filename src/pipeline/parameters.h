#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "core/types.h"
#include "pipeline/confinement.h"

namespace penstock {

struct Reference {
  size_t length = 0;  // as written
  std::string value;
  bool is_escape = false;  // "$${": the value is the author's own text
};

// Gives the reference that `rest` starts with, if any. `rest` is a view of the end of the text being expanded.
using Resolver = std::function<std::optional<Reference>(std::string_view rest)>;

// What ${name}, ${env:NAME}, ${format±n} and $[format±n] stand for in one run.
class Parameters {
 public:
  explicit Parameters(int64_t scheduled) : scheduled_(scheduled) {}
  explicit Parameters(const Confinement& confinement);

  // Defining "bizdate" moves the scheduled time to the midnight that ends that day.
  void define(const std::string& name, const std::string& value);
  [[nodiscard]] bool defines(const std::string& name) const { return values_.contains(name); }
  [[nodiscard]] bool was_used(const std::string& name) const { return used_.contains(name); }
  [[nodiscard]] Names names() const;
  [[nodiscard]] int64_t scheduled() const { return scheduled_; }

  // As Resolver. Throws for a parameter that is not defined.
  std::optional<Reference> resolve(std::string_view rest);

 private:
  std::string look_up(const std::string& name);

  int64_t scheduled_;  // on the wall clock
  bool sees_environment_ = true;
  std::map<std::string, std::string> values_;
  std::set<std::string> used_;
};

bool is_parameter_name(std::string_view name);

// Replaces each reference. `protect` may rewrite a value, given the text that is before it.
using Protect = std::function<std::string(const std::string& value, std::string_view before)>;
std::string substitute(std::string_view text, const Resolver& resolve, const Protect& protect = {});

}  // namespace penstock
