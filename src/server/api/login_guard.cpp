#include "server/api/login_guard.h"

#include "core/strings.h"
#include "server/platform.h"

namespace penstock::server {
namespace {

constexpr int64_t kMemory = 15 * 60 * kSecond;
constexpr int kMostForPair = 5, kMostForClient = 50, kMostForName = 100;

}  // namespace

void LoginGuard::admit(const std::string& name, const std::string& client, int64_t now) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(failures_, [now](const Failure& failure) { return failure.at <= now - kMemory; });
  const std::string key = digest(lower(name));
  int of_pair = 0, of_client = 0, of_name = 0;
  for (const Failure& failure : failures_) {
    of_pair += static_cast<int>(failure.name == key && failure.client == client);
    of_client += static_cast<int>(failure.client == client);
    of_name += static_cast<int>(failure.name == key);
  }
  if (of_pair >= kMostForPair || of_client >= kMostForClient || of_name >= kMostForName)
    throw refusal(429, "too many wrong passwords; try again in 15 minutes");
  failures_.push_back({key, client, now});
}

void LoginGuard::forgive(const std::string& name, const std::string& client) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(failures_, [&, key = digest(lower(name))](const Failure& failure) {
    return failure.name == key && failure.client == client;
  });
}

}  // namespace penstock::server
