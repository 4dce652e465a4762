#include "spark/channel.h"

#include <openssl/rand.h>
#include <openssl/ssl.h>

#include "core/error.h"

namespace penstock::spark {
namespace {

constexpr size_t kKeyBytes = 32;
constexpr char kIdentity[] = "penstock";

unsigned give_key(SSL* tls, const char* /*identity*/, unsigned char* out, unsigned room) {
  return static_cast<const std::string*>(SSL_get_app_data(tls))->copy(reinterpret_cast<char*>(out), room);
}

unsigned offer_key(SSL* tls, const char* /*hint*/, char* identity, unsigned /*identity_room*/, unsigned char* out,
                   unsigned room) {
  std::memcpy(identity, kIdentity, sizeof kIdentity);
  return give_key(tls, identity, out, room);
}

SSL* new_session(Channel::End end) {
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_method()), SSL_CTX_free);
  SSL_CTX_set_min_proto_version(context.get(), TLS1_3_VERSION);
  SSL_CTX_set_ciphersuites(context.get(), "TLS_AES_128_GCM_SHA256");
  SSL_CTX_set_num_tickets(context.get(), 0);
  SSL_CTX_set_psk_server_callback(context.get(), give_key);
  SSL_CTX_set_psk_client_callback(context.get(), offer_key);
  // No authority is trusted, so a server that shows a certificate in place of the key is refused.
  if (end == Channel::End::task) SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  return SSL_new(context.get());
}

// A process that was stopped and continued finds its call interrupted.
template <typename Call>
void complete(Call call) {
  for (errno = 0; call() != 1; errno = 0) {
    if (errno != EINTR) throw ChannelLost();
  }
}

}  // namespace

std::string new_channel_key() {
  std::string key(kKeyBytes, '\0');
  if (RAND_bytes(reinterpret_cast<unsigned char*>(key.data()), kKeyBytes) != 1)
    throw Error(ErrorKind::failed, "the system gives no random numbers");
  return key;
}

Channel::Channel(const Socket& socket, std::string key, End end)
    : key_(std::move(key)), tls_(new_session(end), SSL_free) {
  SSL_set_app_data(tls_.get(), &key_);
  SSL_set_fd(tls_.get(), socket.descriptor());
  complete([&] { return end == End::task ? SSL_connect(tls_.get()) : SSL_accept(tls_.get()); });
}

void Channel::send(const Buffer& message) {
  char size[sizeof(size_t)];
  store(size, message.size());
  write({size, sizeof size});
  write(message.view());
}

Buffer Channel::receive() {
  char size[sizeof(size_t)];
  read(size, sizeof size);
  Buffer message;
  message.resize(load<size_t>(size));
  read(message.data(), message.size());
  return message;
}

void Channel::write(std::string_view bytes) {
  size_t written = 0;
  complete([&] { return SSL_write_ex(tls_.get(), bytes.data(), bytes.size(), &written); });
}

void Channel::read(char* out, size_t size) {
  for (size_t done = 0, count = 0; done < size; done += count)
    complete([&] { return SSL_read_ex(tls_.get(), out + done, size - done, &count); });
}

}  // namespace penstock::spark
