#pragma once

#include <optional>
#include <string>

#include "core/error.h"
#include "http/client.h"

// What the cluster's replies mean. Failures too come with status 200, in one shape from a backend and in two others
// from a frontend.
namespace penstock::streamload {

struct Verdict {
  enum class Status : uint8_t { visible, committed, label_taken, failed };
  Status status = Status::failed;
  std::optional<Error> error;  // if it failed
  bool earlier_finished = false;
  int64_t loaded = 0, dropped = 0;
  std::string error_url;
};

Verdict read_verdict(const http::Reply& reply);

enum class LabelState : uint8_t { unknown, running, committed, visible, aborted };

LabelState read_label_state(const http::Reply& reply);  // throws if the reply gives none

// The first reason in the page behind an error URL, fit for a message.
std::string first_reason(std::string_view log, char field_end);

}  // namespace penstock::streamload
