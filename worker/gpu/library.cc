#include "worker/gpu/library.h"

#include <dlfcn.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace reprofarm {

absl::StatusOr<Library> Library::Open(
    const std::vector<std::string>& candidates) {
  // A library that is there but broken explains more than the absent ones.
  std::string broken;
  for (const std::string& name : candidates) {
    if (void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
      return Library(handle, name);
    }
    const std::string error = dlerror();
    const bool absent = error.starts_with(name + ": ") &&
                        error.ends_with("No such file or directory");
    if (!absent && broken.empty()) broken = error;
  }
  if (!broken.empty()) return absl::FailedPreconditionError(broken);
  return absl::NotFoundError(
      absl::StrCat("not found: ", absl::StrJoin(candidates, ", ")));
}

Library::Library(void* handle, std::string name)
    : handle_(handle), name_(std::move(name)) {}

void* Library::Symbol(const char* symbol) const {
  return dlsym(handle_, symbol);
}

absl::Status Library::Missing(const char* symbol) const {
  return absl::NotFoundError(absl::StrCat(name_, " has no symbol ", symbol));
}

}  // namespace reprofarm
