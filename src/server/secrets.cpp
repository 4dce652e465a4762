#include "server/secrets.h"

#include <sodium.h>

#include <fstream>
#include <mutex>

#include "core/durable_file.h"
#include "core/error.h"
#include "core/strings.h"

namespace penstock::server {
namespace {

constexpr size_t kNonce = crypto_secretbox_NONCEBYTES, kTag = crypto_secretbox_MACBYTES, kTokenBytes = 32;

std::mutex hashing;  // each hash takes 64 MB

unsigned char* bytes(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }
const unsigned char* bytes(const std::string& text) { return reinterpret_cast<const unsigned char*>(text.data()); }

std::string random_bytes(size_t count) {
  std::string random(count, '\0');
  randombytes_buf(random.data(), count);
  return random;
}

}  // namespace

Vault::Vault(const std::filesystem::path& key_file, bool may_create) {
  if (sodium_init() < 0) throw Error(ErrorKind::failed, "cannot start libsodium");
  if (may_create && !exists(key_file))
    replace_durably(key_file, to_hex(random_bytes(crypto_secretbox_KEYBYTES)) + "\n");
  std::string hex;
  std::ifstream(key_file) >> hex;
  key_ = from_hex(hex).value_or("");
  if (key_.size() != crypto_secretbox_KEYBYTES) {
    throw Error(ErrorKind::failed, "cannot read the key in " + key_file.string())
        .hint("restore it from a backup: the stored passwords are encrypted with it");
  }
}

std::string Vault::seal(const std::string& secret) const {
  const std::string nonce = random_bytes(kNonce);
  std::string box(secret.size() + kTag, '\0');
  crypto_secretbox_easy(bytes(box), bytes(secret), secret.size(), bytes(nonce), bytes(key_));
  return to_hex(nonce + box);
}

std::string Vault::open(const std::string& sealed) const {
  const std::string box = from_hex(sealed).value_or("");
  std::string secret(box.size() - std::min(box.size(), kNonce + kTag), '\0');
  if (box.size() < kNonce + kTag || crypto_secretbox_open_easy(bytes(secret), bytes(box) + kNonce, box.size() - kNonce,
                                                               bytes(box), bytes(key_)) != 0) {
    throw Error(ErrorKind::failed, "a stored secret does not open with the server's key")
        .hint("restore the key file that belongs to this store");
  }
  return secret;
}

std::string hash_password(const std::string& password) {
  const std::scoped_lock lock(hashing);
  char hash[crypto_pwhash_STRBYTES];
  if (crypto_pwhash_str_alg(hash, password.data(), password.size(), crypto_pwhash_OPSLIMIT_INTERACTIVE,
                            crypto_pwhash_MEMLIMIT_INTERACTIVE, crypto_pwhash_ALG_ARGON2ID13) != 0) {
    throw Error(ErrorKind::failed, "there is too little memory to hash a password");
  }
  return hash;
}

bool password_matches(const std::string& password, const std::string& hash) {
  if (hash.empty()) {
    hash_password(password);
    return false;
  }
  const std::scoped_lock lock(hashing);
  return crypto_pwhash_str_verify(hash.c_str(), password.data(), password.size()) == 0;
}

std::string new_token() { return to_hex(random_bytes(kTokenBytes)); }

std::string hash_token(const std::string& token) {
  std::string hash(crypto_generichash_BYTES, '\0');
  crypto_generichash(bytes(hash), hash.size(), bytes(token), token.size(), nullptr, 0);
  return to_hex(hash);
}

}  // namespace penstock::server
