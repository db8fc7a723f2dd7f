// What a Runner and its warden say to each other. Both are built from one
// source tree and run on one machine, so structs travel as they lie in memory.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

namespace reprofarm {

// 0 means no limit. Memory and threads count all of a command's processes.
struct ProcessLimits {
  std::int64_t time_ms = 0;
  std::int64_t output_bytes = 64 << 20;
  std::int64_t file_bytes = 0;
  std::int64_t memory_bytes = 0;
  std::int64_t threads = 0;
  // Not a limit: standard error joins standard output, in the order written.
  bool one_stream = false;
};

enum class Ending : std::uint8_t {
  kExited,      // `code` is the exit status
  kSignalled,   // `code` is the signal
  kNotStarted,  // `code` is errno
  kTimeLimit,
  kOutputLimit,
  kMemoryLimit,
  kThreadLimit,
  // The runner was cancelled or lost its warden; the command is not to blame.
  kInterrupted,
};

struct ProcessStatus {
  Ending ending = Ending::kInterrupted;
  int code = 0;
  std::int64_t elapsed_ms = 0;
};

// A request is three frames: {limits, folder, executable}, argv, environment.
// The reply is one: {status, stdout, stderr}.
using Frame = std::vector<std::string>;

bool WriteFrame(int socket, const Frame& frame);
std::optional<Frame> ReadFrame(int socket);

template <typename T>
std::string ToBytes(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <typename T>
T FromBytes(const std::string& bytes) {
  T value{};
  if (bytes.size() == sizeof value) {
    std::memcpy(&value, bytes.data(), sizeof value);
  }
  return value;
}

// The null-terminated array that exec wants. It points into `strings`.
std::vector<char*> Pointers(const std::vector<std::string>& strings);

}  // namespace reprofarm
