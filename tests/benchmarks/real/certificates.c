// Loads the system's certificates, as a client does before its first connection.

#include <openssl/ssl.h>

int main(void) {
  SSL_CTX* context = SSL_CTX_new(TLS_client_method());
  return !SSL_CTX_load_verify_locations(context, "/etc/ssl/certs/ca-certificates.crt", NULL);
}
