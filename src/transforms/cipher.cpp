// encrypt and decrypt. A value becomes the Base64 of a random 12-byte nonce, its ciphertext and a 16-byte tag.
#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <simdutf.h>

#include <array>

#include "core/strings.h"
#include "transforms/recoding.h"

namespace penstock::transforms {
namespace {

constexpr size_t kNonceBytes = 12, kTagBytes = 16;

unsigned char* bytes_at(char* data) { return reinterpret_cast<unsigned char*>(data); }
const unsigned char* bytes_at(const char* data) { return reinterpret_cast<const unsigned char*>(data); }

class Cipher {
 public:
  Cipher(CipherAlgorithm algorithm, std::string_view key, bool encrypts) {
    const std::string name =
        algorithm == CipherAlgorithm::sm4_gcm ? "SM4-GCM" : fmt::format("AES-{}-GCM", 8 * key.size());
    const std::unique_ptr<EVP_CIPHER, decltype(&EVP_CIPHER_free)> cipher(
        EVP_CIPHER_fetch(nullptr, name.c_str(), nullptr), EVP_CIPHER_free);
    require_openssl(cipher && context_ &&
                    EVP_CipherInit_ex2(context_.get(), cipher.get(), bytes_at(key.data()), nullptr, encrypts ? 1 : 0,
                                       nullptr) == 1);
  }

  void start(const char* nonce, std::string_view in, char* out) {
    size_t done = 0;
    require_openssl(EVP_CipherInit_ex2(context_.get(), nullptr, nullptr, bytes_at(nonce), -1, nullptr) == 1);
    for (int count = 0; done < in.size(); done += count) {
      const auto piece = static_cast<int>(std::min<size_t>(in.size() - done, INT32_MAX));
      require_openssl(EVP_CipherUpdate(context_.get(), bytes_at(out + done), &count, bytes_at(&in[done]), piece) == 1);
    }
  }
  // False if the tag is wrong.
  bool finish() {
    int count = 0;
    unsigned char nothing = 0;
    return EVP_CipherFinal_ex(context_.get(), &nothing, &count) == 1;
  }
  void exchange_tag(int direction, char* tag) {
    require_openssl(EVP_CIPHER_CTX_ctrl(context_.get(), direction, kTagBytes, tag) == 1);
  }

 private:
  std::unique_ptr<EVP_CIPHER_CTX, decltype(&EVP_CIPHER_CTX_free)> context_{EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free};
};

class Encrypt : public Recoder {
 public:
  explicit Encrypt(const EncryptStep& options) : cipher_(options.algorithm, options.key, true) {}

  const char* recode(std::string_view value, Buffer& out) override {
    sealed_.resize(kNonceBytes + value.size() + kTagBytes);
    char* body = store_bytes(sealed_.data(), next_nonce());
    cipher_.start(sealed_.data(), value, body);
    require_openssl(cipher_.finish());
    cipher_.exchange_tag(EVP_CTRL_AEAD_GET_TAG, body + value.size());
    char* text = out.room(simdutf::base64_length_from_binary(sealed_.size()));
    out.end_at(text + simdutf::binary_to_base64(sealed_.data(), sealed_.size(), text));
    return nullptr;
  }

 private:
  // Asking for each nonce alone would cost more than the encryption.
  std::string_view next_nonce() {
    if (used_ == nonces_.size()) {
      require_openssl(RAND_bytes(bytes_at(nonces_.data()), static_cast<int>(nonces_.size())) == 1);
      used_ = 0;
    }
    return {&nonces_[std::exchange(used_, used_ + kNonceBytes)], kNonceBytes};
  }

  Cipher cipher_;
  Buffer sealed_;
  std::array<char, 256 * kNonceBytes> nonces_{};
  size_t used_ = nonces_.size();
};

class Decrypt : public Recoder {
 public:
  explicit Decrypt(const DecryptStep& options)
      : cipher_(options.algorithm, options.key, false), binary_(options.binary) {}

  const char* recode(std::string_view value, Buffer& out) override {
    sealed_.resize(value.size());
    const simdutf::result decoded = simdutf::base64_to_binary(value.data(), value.size(), sealed_.data());
    if (decoded.error != simdutf::SUCCESS || decoded.count < kNonceBytes + kTagBytes) {
      return "the value is not the Base64 of a nonce, a ciphertext and a tag";
    }
    const size_t size = decoded.count - kNonceBytes - kTagBytes;
    char* plain = out.room(size);
    cipher_.start(sealed_.data(), {sealed_.data() + kNonceBytes, size}, plain);
    cipher_.exchange_tag(EVP_CTRL_AEAD_SET_TAG, sealed_.data() + kNonceBytes + size);
    if (!cipher_.finish()) return "the value was encrypted with another key or algorithm, or has been altered";
    if (!binary_ && !is_utf8({plain, size})) return "the decrypted value is not text; binary: true gives its bytes";
    out.end_at(plain + size);
    return nullptr;
  }

 private:
  Cipher cipher_;
  bool binary_;
  Buffer sealed_;
};

}  // namespace

RowStep make_row_step(const EncryptStep& options, const Table& input, Workspace& /*workspace*/) {
  const auto open = [options] { return std::make_unique<Encrypt>(options); };
  return make_recoding_step({.fields = options.fields, .result = Type::text(), .open = open}, input);
}

RowStep make_row_step(const DecryptStep& options, const Table& input, Workspace& /*workspace*/) {
  const auto open = [options] { return std::make_unique<Decrypt>(options); };
  const Type result = Type::of(options.binary ? Kind::binary : Kind::text);
  return make_recoding_step({.fields = options.fields, .result = result, .open = open}, input);
}

}  // namespace penstock::transforms
