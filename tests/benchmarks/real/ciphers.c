// Encrypts many short messages, each with a context of its own.

#include <openssl/evp.h>

int main(void) {
  unsigned char key[16] = {0}, block[32] = {0};
  for (int round = 0, size = 0; round < 100000; ++round) {
    EVP_CIPHER_CTX* context = EVP_CIPHER_CTX_new();
    EVP_EncryptInit_ex(context, EVP_aes_128_cbc(), NULL, key, key);
    EVP_EncryptUpdate(context, block, &size, block, 16);
    EVP_CIPHER_CTX_free(context);
  }
  return 0;
}
