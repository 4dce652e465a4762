#pragma once

#include "core/connector.h"
#include "http/client.h"
#include "http/url.h"

namespace penstock::streamload {

// The HTTP side of a cluster: finds a node that answers, logs in, and follows its redirects.
class Cluster {
 public:
  Cluster(const Endpoint& endpoint, Watchdog& watchdog);

  struct Answer {
    http::Reply reply;
    http::Url from;
  };
  // `request.url` is a path. A load goes straight to a backend if the URL names any.
  Answer send(const http::Request& request, bool is_load);
  Answer send_to(http::Url url, http::Request request);
  // Starts the next request at another node.
  void move_on() { ++turn_; }

 private:
  http::Reply exchange(const http::Url& url, http::Request& request);

  const Endpoint& endpoint_;
  std::vector<Endpoint> frontends_, backends_;
  size_t turn_ = 0;
  http::Client client_;
};

}  // namespace penstock::streamload
