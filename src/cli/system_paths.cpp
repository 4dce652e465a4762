#include "cli/system_paths.h"

#include <unistd.h>
#include <cstdlib>
#include <initializer_list>

namespace penstock::cli {

void adopt_system_paths() {
  // Debian's, Red Hat's and SUSE's.
  for (const char* authorities : {"/etc/ssl/certs/ca-certificates.crt",
                                  "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/ca-bundle.pem"}) {
    if (access(authorities, R_OK) == 0) setenv("SSL_CERT_FILE", authorities, 0);
  }
  // Distributions register a driver by its bare file name, which only their own driver manager can find.
  setenv("LTDL_LIBRARY_PATH", "/usr/lib/x86_64-linux-gnu/odbc:/usr/lib64/odbc", 0);
}

}  // namespace penstock::cli
