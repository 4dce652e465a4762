#pragma once

#include <exception>
#include <string>

#include "core/error.h"
#include "server/json.h"

namespace penstock::server {

// A request that is not carried out: its HTTP status, and the `error` of its reply.
struct Refusal : std::exception {
  Refusal(int http_status, Json details) : status(http_status), error(std::move(details)) {}
  [[nodiscard]] const char* what() const noexcept override { return error["message"].text().c_str(); }

  Refusal& with(std::string_view name, Json value);    // in `error`
  Refusal& beside(std::string_view name, Json value);  // next to it

  int status;
  Json error;
  Json extra;
};

Refusal refusal(int status, const std::string& message);
Refusal invalid(const std::string& field, const std::string& message);
Refusal not_found(const std::string& what);

// Any exception, as the API and the history of runs show it.
Json error_json(const std::exception& exception);

}  // namespace penstock::server
