#include "connectors/mysql/tls.h"

#include <openssl/ssl.h>
#include <openssl/x509v3.h>

namespace penstock::mysql {
namespace {

thread_local TlsPolicy* connecting = nullptr;  // the library's callback takes no context

// How the library's MARIADB_TLS begins. Its header includes another that is not installed.
struct LibraryTls {
  void* data;
  void* socket;
  void* ssl;
};

int judge_certificate(LibraryTls* tls, unsigned /*checks*/) { return connecting->accepts(tls->ssl) ? 0 : 1; }

}  // namespace

TlsPolicy::TlsPolicy(MYSQL* handle, const Endpoint& endpoint) : handle_(handle), endpoint_(endpoint) {
  connecting = this;
  const my_bool wanted = endpoint.ssl_mode != SslMode::disable ? 1 : 0;
  const my_bool required = endpoint.ssl_mode >= SslMode::require ? 1 : 0;
  mysql_optionsv(handle, MYSQL_OPT_SSL_ENFORCE, &wanted);
  mysql_optionsv(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &required);
  if (endpoint.ssl_mode < SslMode::verify_ca) {
    // An unproven server does not get to ask for the password in clear.
    mysql_optionsv(handle, MARIADB_OPT_RESTRICTED_AUTH,
                   "mysql_native_password,caching_sha2_password,sha256_password,client_ed25519,parsec");
  }
  if (wanted == 0) return;
  mysql_optionsv(handle, MARIADB_OPT_TLS_VERIFICATION_CALLBACK, &judge_certificate);
  for (const auto& [name, option] :
       {std::pair{"sslrootcert", MYSQL_OPT_SSL_CA}, std::pair{"sslcert", MYSQL_OPT_SSL_CERT},
        std::pair{"sslkey", MYSQL_OPT_SSL_KEY}}) {
    if (const std::string path = endpoint.option(name); !path.empty()) mysql_optionsv(handle, option, path.c_str());
  }
}

TlsPolicy::~TlsPolicy() { connecting = nullptr; }

bool TlsPolicy::accepts(void* ssl) {
  session_ = ssl;
  const auto* session = static_cast<SSL*>(ssl);
  X509* certificate = SSL_get0_peer_certificate(session);
  const char* host = endpoint_.host.c_str();
  if (endpoint_.ssl_mode >= SslMode::verify_ca) {
    if (certificate == nullptr) {
      refusal_ = "the server sent no certificate";
    } else if (const long result = SSL_get_verify_result(session); result != X509_V_OK) {
      refusal_ = std::string("the server's certificate is not trusted: ") + X509_verify_cert_error_string(result);
    } else if (endpoint_.ssl_mode == SslMode::verify_full && X509_check_host(certificate, host, 0, 0, nullptr) != 1 &&
               X509_check_ip_asc(certificate, host, 0) != 1) {
      refusal_ = "the server's certificate is not for " + endpoint_.host;
    }
  }
  handle_->net.tls_verify_status = refusal_.empty() ? MARIADB_TLS_VERIFY_OK : MARIADB_TLS_VERIFY_ERROR;
  return refusal_.empty();
}

}  // namespace penstock::mysql
