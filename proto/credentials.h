#pragma once

#include <filesystem>

#include "absl/status/statusor.h"
#include "proto/farm.pb.h"

namespace reprofarm {

// The name in the farm's certificate. Clients check it in place of the host's.
inline constexpr char kCertificateName[] = "reprofarm";

// A new self-signed certificate and its key, with no address.
absl::StatusOr<v1::Credentials> MakeCredentials();

absl::StatusOr<v1::Credentials> ReadCredentials(
    const std::filesystem::path& file);

// Replaces `file` atomically. Only its owner can read it.
absl::Status WriteCredentials(const std::filesystem::path& file,
                              const v1::Credentials& credentials);

}  // namespace reprofarm
