#pragma once

#include <optional>
#include <string>

#include "connectors/gauss/channel.h"

namespace penstock::gauss {

// Proves that we know the password, in whichever way the server asks.
class Login {
 public:
  explicit Login(const Endpoint& endpoint) : endpoint_(endpoint) {}

  // The body of the reply to an authentication request, if it takes one. Throws if we cannot give it.
  std::optional<std::string> answer(Body request);

 private:
  std::string start_scram();
  std::string continue_scram(std::string_view challenge);

  const Endpoint& endpoint_;
  std::string nonce_, server_signature_;  // of a SCRAM exchange under way
};

}  // namespace penstock::gauss
