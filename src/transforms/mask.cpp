#include <openssl/evp.h>

#include <array>

#include "core/error.h"
#include "core/escape.h"
#include "core/strings.h"
#include "transforms/recoding.h"
#include "transforms/shapes.h"

namespace penstock::transforms {
namespace {

using Digest = std::array<unsigned char, 32>;

const unsigned char* bytes_of(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

void append_digest(const Digest& digest, Buffer& out) {
  append_hex({reinterpret_cast<const char*>(digest.data()), digest.size()}, out);
}

class Hash : public Recoder {
 public:
  Hash() { require_openssl(context_ && EVP_DigestInit_ex2(context_.get(), EVP_sha256(), nullptr) == 1); }

  const char* recode(std::string_view value, Buffer& out) override {
    Digest digest;
    require_openssl(EVP_DigestInit_ex2(context_.get(), nullptr, nullptr) == 1 &&
                    EVP_DigestUpdate(context_.get(), value.data(), value.size()) == 1 &&
                    EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr) == 1);
    append_digest(digest, out);
    return nullptr;
  }

 private:
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

class KeyedHash : public Recoder {
 public:
  explicit KeyedHash(std::string_view key) {
    const std::unique_ptr<EVP_MAC, decltype(&EVP_MAC_free)> hmac(EVP_MAC_fetch(nullptr, "HMAC", nullptr), EVP_MAC_free);
    require_openssl(hmac != nullptr);
    context_.reset(EVP_MAC_CTX_new(hmac.get()));
    char digest[] = "SHA256";
    const OSSL_PARAM options[] = {OSSL_PARAM_construct_utf8_string("digest", digest, 0), OSSL_PARAM_construct_end()};
    require_openssl(context_ && EVP_MAC_init(context_.get(), bytes_of(key), key.size(), options) == 1);
  }

  const char* recode(std::string_view value, Buffer& out) override {
    Digest digest;
    size_t size = 0;
    require_openssl(EVP_MAC_init(context_.get(), nullptr, 0, nullptr) == 1 &&
                    EVP_MAC_update(context_.get(), bytes_of(value), value.size()) == 1 &&
                    EVP_MAC_final(context_.get(), digest.data(), &size, digest.size()) == 1);
    append_digest(digest, out);
    return nullptr;
  }

 private:
  std::unique_ptr<EVP_MAC_CTX, decltype(&EVP_MAC_CTX_free)> context_{nullptr, EVP_MAC_CTX_free};
};

class Partial : public Recoder {
 public:
  Partial(size_t first, size_t last) : first_(first), last_(last) {}

  const char* recode(std::string_view value, Buffer& out) override {
    const size_t length = count_characters(value);
    // A short value would be left whole.
    const bool hides_all = length <= first_ + last_;
    const size_t first = hides_all ? 0 : first_, last = hides_all ? 0 : last_;
    out.append(first_characters(value, first));
    for (size_t i = first + last; i < length; ++i) out.push('*');
    out.append(value.substr(first_characters(value, length - last).size()));
    return nullptr;
  }

 private:
  size_t first_, last_;
};

}  // namespace

RowStep make_row_step(const MaskStep& options, const Table& input, Workspace& /*workspace*/) {
  const bool hashes = options.method == MaskMethod::hash;
  for (const size_t index : find_fields(input.fields, options.fields)) {
    if (!hashes && input.fields[index].type.kind == Kind::binary) {
      throw Error(ErrorKind::invalid, "bytes have no characters to keep")
          .column(input.fields[index].name)
          .hint("use method: hash");
    }
  }
  const auto open = [options, hashes]() -> std::unique_ptr<Recoder> {
    if (!hashes) return std::make_unique<Partial>(options.keep_first, options.keep_last);
    if (options.key.empty()) return std::make_unique<Hash>();
    return std::make_unique<KeyedHash>(options.key);
  };
  const Type result = Type::text(hashes ? 2 * sizeof(Digest) : 0);
  return make_recoding_step({.fields = options.fields, .result = result, .keeps_key = hashes, .open = open}, input);
}

}  // namespace penstock::transforms
