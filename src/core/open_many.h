#pragma once

#include <future>
#include <optional>
#include <vector>

#include "core/connector.h"
#include "core/error.h"

namespace penstock {

// Calls `open` `count` times at once, since a login is mostly waiting. A server that allows only some of the
// connections is used with those; if it allows none, that is an error.
template <typename Open>
auto open_up_to(size_t count, const Notify& notice, Open open) {
  std::vector<std::future<decltype(open())>> pending;
  for (size_t i = 0; i < count; ++i)
    pending.push_back(std::async(i == 0 ? std::launch::deferred : std::launch::async, open));
  std::vector<decltype(open())> opened;
  std::optional<Error> failure;
  for (auto& each : pending) {
    try {
      opened.push_back(each.get());
    } catch (const Error& error) {
      failure = error;
    }
  }
  if (failure && (opened.empty() || failure->kind() == ErrorKind::cancelled)) throw Error(*failure);
  if (failure) notice("going on with fewer connections: " + failure->parts().message);
  return opened;
}

}  // namespace penstock
