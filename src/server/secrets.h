#pragma once

#include <filesystem>
#include <string>

namespace penstock::server {

// Encrypts what the store must be able to give back, under a key that is kept in a file of its own.
class Vault {
 public:
  Vault(const std::filesystem::path& key_file, bool may_create);

  [[nodiscard]] std::string seal(const std::string& secret) const;
  [[nodiscard]] std::string open(const std::string& sealed) const;

 private:
  std::string key_;
};

std::string hash_password(const std::string& password);  // Argon2id
// An empty hash matches nothing, and takes as long.
bool password_matches(const std::string& password, const std::string& hash);

std::string new_token();
std::string hash_token(const std::string& token);

}  // namespace penstock::server
