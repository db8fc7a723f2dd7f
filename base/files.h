#pragma once

#include <filesystem>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace reprofarm {

namespace fs = std::filesystem;

// Owns a file descriptor.
class Fd {
 public:
  explicit Fd(int fd = -1) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();

  int get() const { return fd_; }

 private:
  int fd_;
};

// "what: " and the text of the current errno.
absl::Status ErrnoError(absl::string_view what);

absl::StatusOr<std::string> ReadFile(const fs::path& file);

// Makes missing parent folders. Not durable.
absl::Status WriteFile(const fs::path& file, absl::string_view content);

// Readers see the old content or the new, also after a crash.
absl::Status ReplaceFile(const fs::path& file, absl::string_view content,
                         int mode = 0600);

absl::Status MakeFolders(const fs::path& folder);

// Best effort; it also removes what a program made unwritable.
void RemoveTree(const fs::path& folder);

// These answer false on any error.
bool IsFile(const fs::path& path);
bool IsFolder(const fs::path& path);

// Without "." and "..", and without a trailing slash. Links are kept.
fs::path Absolute(const fs::path& path);

// True if `path`, taken from any folder, names something below that folder.
bool StaysInside(const std::string& path);

// Bad input: `path` does not exist. It suggests the nearest name beside it.
absl::Status NoSuchPath(const fs::path& path);

// The program `name` in the running executable's folder.
fs::path SiblingProgram(const std::string& name);

// A new folder that only its owner can enter, removed with this object.
class TempFolder {
 public:
  static absl::StatusOr<TempFolder> Make(const fs::path& parent,
                                         const std::string& prefix);
  TempFolder(TempFolder&& other) noexcept
      : path_(std::exchange(other.path_, {})) {}
  TempFolder& operator=(TempFolder&& other) noexcept {
    path_.swap(other.path_);
    return *this;
  }
  ~TempFolder();

  const fs::path& path() const { return path_; }

 private:
  explicit TempFolder(fs::path path) : path_(std::move(path)) {}

  fs::path path_;
};

// An exclusive lock that lasts as long as the descriptor or its process.
// Unavailable: someone else holds it.
absl::StatusOr<Fd> TryLock(const fs::path& file);

}  // namespace reprofarm
