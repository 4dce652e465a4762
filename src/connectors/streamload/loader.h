#pragma once

#include <deque>
#include <mutex>

#include "connectors/streamload/cluster.h"
#include "connectors/streamload/payload.h"
#include "connectors/streamload/verdict.h"

namespace penstock::streamload {

// Random, so that no load is ever taken for another, however alike their rows.
std::string new_label();

// Thrown for a load that committed other rows than it was sent.
inline constexpr const char* kMiscountCode = "miscount";

// Carries out loads, one at a time.
class Loader {
 public:
  // `zone` is the one in which the server works out defaults such as CURRENT_TIMESTAMP.
  Loader(const Endpoint& endpoint, Watchdog& watchdog, std::string zone)
      : watchdog_(watchdog), cluster_(endpoint, watchdog), zone_(std::move(zone)) {}

  // Returns once the rows are committed and, unless that takes longer than the timeout, visible; says which. Every try
  // sends the same bytes under the same label, which the server commits at most once. If a refusal is thrown, none did.
  // `on_begun` is called before the first byte goes, which is when the server has asked for it.
  bool load(const TableName& table, const std::string& label, const Payload& payload,
            const std::function<void()>& on_begun);

  LabelState state(const std::string& space, const std::string& label);
  // Waits while the label is running or, if `until_visible`, only committed. Throws if that lasts too long.
  LabelState await(const std::string& space, const std::string& label, bool until_visible);

 private:
  bool becomes_visible(const std::string& space, const std::string& label);
  std::optional<bool> try_load(const http::Request& request, const std::string& space, const std::string& label,
                               const Payload& payload);
  Error explained(const Verdict& verdict, http::Url backend, const Payload& payload);

  Watchdog& watchdog_;
  Cluster cluster_;
  std::string zone_;
};

// Lends out loaders, so that a stream with hundreds of tables still keeps only a few connections. Thread-safe.
class LoaderPool {
 public:
  LoaderPool(const Endpoint& endpoint, Watchdog& watchdog, std::string zone)
      : endpoint_(endpoint), watchdog_(watchdog), zone_(std::move(zone)) {}

  using Loan = std::unique_ptr<Loader, std::function<void(Loader*)>>;
  Loan borrow();

 private:
  const Endpoint& endpoint_;
  Watchdog& watchdog_;
  std::string zone_;
  std::mutex mutex_;
  std::deque<Loader> loaders_;
  std::vector<Loader*> idle_;
};

}  // namespace penstock::streamload
