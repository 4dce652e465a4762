#pragma once

#include <gmock/gmock.h>

#include <random>
#include <string>

#include "core/calendar.h"
#include "core/error.h"
#include "pipeline/parameters.h"

namespace penstock {

// "message; hint" of the Error that `work` throws.
inline std::string error_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    return std::string(error.what()) + "; " + error.parts().hint;
  }
  return "no error";
}

// For a run scheduled at 2018-01-10 03:04:05, with ${v} defined.
inline Resolver with_value(const std::string& value) {
  Parameters parameters(
      make_timestamp({.year = 2018, .month = 1, .day = 10}, (3 * 3600 + 4 * 60 + 5) * kMicrosPerSecond));
  parameters.define("v", value);
  return [parameters](std::string_view rest) mutable { return parameters.resolve(rest); };
}

// The same cases in every run, so that a failure can be repeated.
inline std::mt19937 seeded(unsigned seed) { return std::mt19937(seed); }

inline std::string random_text(std::mt19937& random, const Names& alphabet, size_t longest) {
  std::string text;
  for (size_t count = random() % (longest + 1); count > 0; --count) text += alphabet[random() % alphabet.size()];
  return text;
}

}  // namespace penstock
