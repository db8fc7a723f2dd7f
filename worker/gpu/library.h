#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace reprofarm {

// A C function of a shared library that returns an error code, as nearly all
// vendor functions do. It keeps its name for error messages.
template <typename... Parameters>
struct LibraryFunction {
  const char* name;
  int (*address)(Parameters...) = nullptr;
};

// A shared library opened at run time. It is never closed: GPU drivers leave
// threads and exit handlers that point into their code.
class Library {
 public:
  // Opens the first of `candidates` (sonames or paths) that loads.
  static absl::StatusOr<Library> Open(
      const std::vector<std::string>& candidates);

  // Sets `function.address` from `function.name`; false if there is no such
  // symbol.
  template <typename Function>
  bool Find(Function& function) const {
    function.address =
        reinterpret_cast<decltype(function.address)>(Symbol(function.name));
    return function.address != nullptr;
  }

  // Finds every function, or names the first that is missing.
  template <typename... Functions>
  absl::Status Require(Functions&... functions) const {
    absl::Status status;
    (status.Update(Find(functions) ? absl::OkStatus()
                                   : Missing(functions.name)),
     ...);
    return status;
  }

 private:
  Library(void* handle, std::string name);

  void* Symbol(const char* symbol) const;
  absl::Status Missing(const char* symbol) const;

  void* handle_;
  std::string name_;
};

}  // namespace reprofarm
