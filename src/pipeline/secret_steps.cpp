// The steps that hide values, and take keys to do so.
#include "core/strings.h"
#include "pipeline/connections.h"
#include "pipeline/mistakes.h"
#include "pipeline/transform_steps.h"
#include "pipeline/values.h"

namespace penstock {
namespace {

using namespace values;

Value<std::string> cipher_key() {
  Value<std::string> value = secret();
  value.read = [read = value.read](const Node& node, Scope& scope) {
    const std::string key = from_hex(trim(read(node, scope))).value_or("");
    if (key.size() != 16 && key.size() != 24 && key.size() != 32) {
      throw mistake("the key must be 32, 48 or 64 hexadecimal digits", "openssl rand -hex 16 makes one");
    }
    return key;
  };
  return value;
}

void check_mask(const MaskStep& mask, const Node& step, Scope& scope) {
  const bool hashes = mask.method == MaskMethod::hash;
  for (const std::string& key : hashes ? Names{"keep_first", "keep_last"} : Names{"key"}) {
    if (const Node* entry = step.find(key)) {
      scope.report(entry->key_at, mistake(shown(key) + " applies only to method: " + (hashes ? "partial" : "hash")));
    }
  }
}

template <typename Cipher>
void check_cipher(const Cipher& cipher, const Node& step, Scope& scope) {
  if (cipher.algorithm == CipherAlgorithm::sm4_gcm && cipher.key.size() > 16) {
    scope.report(step.find("key")->at, mistake("an SM4 key must be 32 hexadecimal digits"));
  }
}

template <typename Cipher>
StepType cipher_step_type(StepRole role, std::vector<Option> more = {}) {
  return step_type<Cipher>(
      role,
      {option("fields", &Cipher::fields, picked("column", filled(distinct_names())), "The fields to change.",
              {.example = "[phone]", .required = true}),
       option("algorithm", &Cipher::algorithm, choice<CipherAlgorithm>({"aes-gcm", "sm4-gcm"}), "The cipher.",
              {.example = "sm4-gcm"}),
       option("key", &Cipher::key, cipher_key(), "16, 24 or 32 bytes for AES and 16 for SM4, in hexadecimal.",
              {.example = "\"${env:FIELD_KEY}\"", .required = true})},
      check_cipher<Cipher>, std::move(more));
}

}  // namespace

// A key written in the file or given with -p would be stored and listed with them.
Value<std::string> secret() {
  return {.shape = {.form = Shape::Form::text, .label = "`${env:NAME}`", .picker = "source:key"},
          .read = [](const Node& node, Scope& scope) {
            if (scope.confinement != nullptr) return registered_source(node, scope, "key").password;
            if (!node.text.starts_with("${env:") || node.text.find('}') != node.text.size() - 1) {
              throw mistake("'key' must come from the environment", "write key: \"${env:NAME}\"");
            }
            std::string key = text().read(node, scope);
            if (key.empty()) throw mistake("the key is empty");
            return key;
          }};
}

std::vector<StepType> secret_step_types() {
  using M = MaskStep;
  constexpr size_t kMaxKept = 1000;
  return {
      step_type<M>({.name = "mask", .description = "Hides values for good."},
                   {option("fields", &M::fields, picked("column", filled(distinct_names())), "The fields to hide.",
                           {.example = "[phone]", .required = true}),
                    option("method", &M::method, choice<MaskMethod>({"hash", "partial"}),
                           "`hash` gives a digest. `partial` turns characters into `*`.", {.example = "partial"}),
                    option("key", &M::key, secret(), "For `hash`: makes it HMAC-SHA-256, which cannot be guessed at.",
                           {.example = "\"${env:MASK_KEY}\"", .otherwise = "plain SHA-256"}),
                    option("keep_first", &M::keep_first, integer(0, kMaxKept),
                           "For `partial`: the characters left at the start.", {.example = "3"}),
                    option("keep_last", &M::keep_last, integer(0, kMaxKept),
                           "For `partial`: the characters left at the end.", {.example = "2"})},
                   check_mask),
      cipher_step_type<EncryptStep>(
          {.name = "encrypt",
           .description = "Turns values into [authenticated ciphertext](transforms.md#encryption)."}),
      cipher_step_type<DecryptStep>(
          {.name = "decrypt", .description = "Undoes `encrypt`."},
          {option("binary", &DecryptStep::binary, boolean(), "Gives bytes instead of text.", {.example = "true"})})};
}

}  // namespace penstock
