#pragma once

#include <mysql.h>

#include <string>

#include "core/endpoint.h"

namespace penstock::mysql {

// Applies sslmode to a handle that is about to connect on this thread. Keep it until the connection is made.
//
// The client library's own check trusts any certificate on loopback and has no verify-ca, so we judge it ourselves.
class TlsPolicy {
 public:
  TlsPolicy(MYSQL* handle, const Endpoint& endpoint);
  TlsPolicy(const TlsPolicy&) = delete;
  TlsPolicy& operator=(const TlsPolicy&) = delete;
  ~TlsPolicy();

  [[nodiscard]] const std::string& refusal() const { return refusal_; }  // why the certificate was refused, if it was
  [[nodiscard]] void* session() const { return session_; }               // the SSL object, if the connection has one
  bool accepts(void* ssl);

 private:
  MYSQL* handle_;
  const Endpoint& endpoint_;
  std::string refusal_;
  void* session_ = nullptr;
};

}  // namespace penstock::mysql
