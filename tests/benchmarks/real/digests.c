// Hashes many short messages, each by itself.

#include <openssl/sha.h>

int main(void) {
  unsigned char digest[SHA256_DIGEST_LENGTH] = {0};
  for (int round = 0; round < 200000; ++round) SHA256(digest, sizeof digest, digest);
  return 0;
}
