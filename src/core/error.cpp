#include "core/error.h"

#include <utility>

namespace penstock {

Error::Error(ErrorKind kind, std::string message)
    : parts_{.kind = kind, .message = std::move(message)}, text_(parts_.message) {}

Error& Error::row(size_t index) {
  parts_.row = index;
  return *this;
}

Error& Error::reclassify(ErrorKind kind) {
  parts_.kind = kind;
  return *this;
}

Error& Error::fill(std::string& part, const std::string& value) {
  if (part.empty()) part = value;
  text_.clear();
  const auto add = [this](const char* label, const std::string& name) {
    if (!name.empty()) text_.append(text_.empty() ? "" : ", ").append(label).append(name);
  };
  add("step ", parts_.step);
  add("table ", parts_.table);
  add("column ", parts_.column);
  add("key ", parts_.key);
  text_.append(text_.empty() ? "" : ": ").append(parts_.message);
  return *this;
}

}  // namespace penstock
