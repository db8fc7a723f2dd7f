#include "proto/credentials.h"

#include <google/protobuf/util/json_util.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/x509.h>

#include <memory>

#include "base/files.h"
#include "base/status.h"

namespace reprofarm {
namespace {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

template <typename Write>
std::string Pem(Write write) {
  const Owned<BIO> bio(BIO_new(BIO_s_mem()), BIO_free_all);
  if (!bio || write(bio.get()) != 1) return "";
  BUF_MEM* text = nullptr;
  BIO_get_mem_ptr(bio.get(), &text);
  return {text->data, text->length};
}

bool SelfSign(X509* certificate, EVP_PKEY* key) {
  X509_NAME* name = X509_get_subject_name(certificate);
  // It is valid from the past, since a node's clock may lag.
  return X509_set_version(certificate, 2) == 1 &&
         ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) == 1 &&
         X509_time_adj_ex(X509_getm_notBefore(certificate), -365, 0, nullptr) &&
         X509_time_adj_ex(X509_getm_notAfter(certificate), 36500, 0, nullptr) &&
         X509_NAME_add_entry_by_txt(
             name, "CN", MBSTRING_ASC,
             reinterpret_cast<const unsigned char*>(kCertificateName), -1, -1,
             0) == 1 &&
         X509_set_issuer_name(certificate, name) == 1 &&
         X509_set_pubkey(certificate, key) == 1 &&
         X509_sign(certificate, key, EVP_sha256()) > 0;
}

}  // namespace

absl::StatusOr<v1::Credentials> MakeCredentials() {
  const Owned<EVP_PKEY> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"),
                            EVP_PKEY_free);
  const Owned<X509> certificate(X509_new(), X509_free);
  v1::Credentials credentials;
  if (key && certificate && SelfSign(certificate.get(), key.get())) {
    credentials.set_certificate(Pem(
        [&](BIO* bio) { return PEM_write_bio_X509(bio, certificate.get()); }));
    credentials.set_key(Pem([&](BIO* bio) {
      return PEM_write_bio_PrivateKey(bio, key.get(), nullptr, nullptr, 0,
                                      nullptr, nullptr);
    }));
  }
  if (credentials.certificate().empty() || credentials.key().empty()) {
    return absl::InternalError("OpenSSL could not make a certificate");
  }
  return credentials;
}

absl::StatusOr<v1::Credentials> ReadCredentials(
    const std::filesystem::path& file) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(file));
  v1::Credentials credentials;
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  if (!JsonStringToMessage(text, &credentials, options).ok() ||
      credentials.certificate().empty() || credentials.key().empty()) {
    return BadInput(file.string(),
                    ": not a credentials file; remove it, and the next "
                    "coordinator makes a new one");
  }
  return credentials;
}

absl::Status WriteCredentials(const std::filesystem::path& file,
                              const v1::Credentials& credentials) {
  std::string text;
  if (!google::protobuf::util::MessageToJsonString(credentials, &text).ok()) {
    return absl::InternalError("cannot encode the credentials");
  }
  return ReplaceFile(file, text + "\n");
}

}  // namespace reprofarm
