#include "connectors/gauss/login.h"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <simdutf.h>
#include <algorithm>

#include "core/strings.h"

namespace penstock::gauss {
namespace {

// PostgreSQL gives 10 and 11 to SASL, which a pooler in front of the server may ask for.
enum Request : uint8_t { kOk = 0, kClear = 3, kMd5 = 5, kSha256 = 10, kMd5OfSha256 = 11, kSaslFinal = 12, kSm3 = 13 };

constexpr size_t kKeyBytes = 32;
constexpr int32_t kOldIterations = 2048;
constexpr int64_t kMostIterations = 10'000'000;  // a few seconds

const unsigned char* raw(std::string_view bytes) { return reinterpret_cast<const unsigned char*>(bytes.data()); }
unsigned char* room(std::string& bytes) { return reinterpret_cast<unsigned char*>(bytes.data()); }

Error refusal(const std::string& reason) { return {ErrorKind::failed, reason}; }

std::string hash(const EVP_MD* method, std::string_view bytes) {
  std::string result(EVP_MD_get_size(method), '\0');
  if (EVP_Digest(bytes.data(), bytes.size(), room(result), nullptr, method, nullptr) != 1)
    throw refusal(fmt::format("OpenSSL does not allow {}, which the login needs", EVP_MD_get0_name(method)));
  return result;
}

std::string sign(std::string_view key, std::string_view bytes) {
  std::string result(kKeyBytes, '\0');
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), raw(bytes), bytes.size(), room(result), nullptr);
  return result;
}

std::string stretch(const EVP_MD* method, std::string_view password, std::string_view salt, int64_t iterations) {
  if (iterations < 1 || iterations > kMostIterations)
    throw refusal(fmt::format("the server asks for {} rounds of hashing, not 1 to {}", iterations, kMostIterations));
  std::string key(kKeyBytes, '\0');
  PKCS5_PBKDF2_HMAC(password.data(), static_cast<int>(password.size()), raw(salt), static_cast<int>(salt.size()),
                    static_cast<int>(iterations), method, kKeyBytes, room(key));
  return key;
}

// RFC 5802's ClientProof.
std::string proof(std::string_view stretched, const EVP_MD* stored_as, std::string_view challenge) {
  std::string key = sign(stretched, "Client Key");
  std::ranges::transform(key, sign(hash(stored_as, key), challenge), key.begin(), std::bit_xor());
  return key;
}

std::string take_hex(Body& request, size_t digits) {
  auto bytes = from_hex(request.bytes(digits));
  if (!bytes) throw refusal("the server's login challenge is malformed");
  return std::move(*bytes);
}

// GaussDB's own exchange: one challenge, and no proof from the server.
std::string gauss_answer(const std::string& password, const EVP_MD* stored_as, Body request) {
  request.int32();  // how the password is stored
  const std::string salt = take_hex(request, 64), token = take_hex(request, 8);
  const int32_t iterations = request.rest.size() == sizeof(int32_t) ? request.int32() : kOldIterations;
  return to_hex(proof(stretch(EVP_sha1(), password, salt, iterations), stored_as, token)) + '\0';
}

std::string to_base64(std::string_view bytes) {
  std::string text(simdutf::base64_length_from_binary(bytes.size()), '\0');
  simdutf::binary_to_base64(bytes.data(), bytes.size(), text.data());
  return text;
}

std::string from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const simdutf::result decoded = simdutf::base64_to_binary(text.data(), text.size(), bytes.data());
  bytes.resize(decoded.error == simdutf::SUCCESS ? decoded.count : 0);
  return bytes;
}

}  // namespace

std::optional<std::string> Login::answer(Body request) {
  const std::string& password = endpoint_.password;
  const int32_t code = request.int32();
  if (code == kOk && nonce_.empty()) return std::nullopt;
  if (code == kSaslFinal && !server_signature_.empty() && request.rest == "v=" + server_signature_) {
    nonce_.clear();
    return std::nullopt;
  }
  if (code == kOk || code == kSaslFinal) throw refusal("the server did not prove that it knows the password");
  if (password.empty()) throw refusal("the server asks for a password").hint("give the connection one");
  switch (code) {
    case kSha256:
      return request.rest.starts_with("SCRAM") ? start_scram() : gauss_answer(password, EVP_sha256(), request);
    case kSm3:
      return gauss_answer(password, EVP_sm3(), request);
    case kMd5: {
      const std::string stored = to_hex(hash(EVP_md5(), password + endpoint_.user));
      return "md5" + to_hex(hash(EVP_md5(), stored + std::string(request.bytes(4)))) + '\0';
    }
    case kClear:
      if (endpoint_.ssl_mode >= SslMode::verify_ca) return password + '\0';
      throw refusal("the server asks for the password in clear, and has not proved who it is").hint(kTlsHint);
    case kMd5OfSha256:
      if (!nonce_.empty()) return continue_scram(request.rest);
      throw refusal("the server's rule for this host is md5, but the password is stored as SHA-256 alone")
          .hint("change the rule's method to sha256 in pg_hba.conf");
    default:
      throw refusal(fmt::format("the server asks for login method {}, which Penstock lacks", code))
          .hint("use the method sha256 or sm3 in pg_hba.conf");
  }
}

std::string Login::start_scram() {
  std::string random(18, '\0');
  if (RAND_bytes(room(random), static_cast<int>(random.size())) != 1) throw refusal("there is no source of randomness");
  nonce_ = to_base64(random);
  const std::string first = "n,,n=,r=" + nonce_;
  return std::string("SCRAM-SHA-256") + '\0' + big_endian(static_cast<int32_t>(first.size())) + first;
}

std::string Login::continue_scram(std::string_view challenge) {
  const std::vector<std::string_view> parts = split(challenge, ',');
  if (parts.size() < 3 || !parts[0].starts_with("r=" + nonce_) || !parts[1].starts_with("s=") ||
      !parts[2].starts_with("i="))
    throw refusal("the server's login challenge is malformed");
  const std::string key =
      stretch(EVP_sha256(), endpoint_.password, from_base64(parts[1].substr(2)), to_integer(parts[2].substr(2)));
  const std::string reply = fmt::format("c=biws,{}", parts[0]);
  const std::string exchange = fmt::format("n=,r={},{},{}", nonce_, challenge, reply);
  server_signature_ = to_base64(sign(sign(key, "Server Key"), exchange));
  return reply + ",p=" + to_base64(proof(key, EVP_sha256(), exchange));
}

}  // namespace penstock::gauss
