#pragma once

#include <dlfcn.h>
#include <fmt/format.h>

#include "kernels/errors.h"

namespace brood::cuda {

/// A library that is loaded only when it is needed, and never unloaded. Failures throw Unsupported.
class SharedLibrary {
 public:
  SharedLibrary(std::string_view stem, int major_version)
      : file_(fmt::format("lib{}.so.{}", stem, major_version)), handle_(dlopen(file_.c_str(), RTLD_NOW)) {
    if (handle_ == nullptr) {
      throw Unsupported(fmt::format("cannot load {}; add the folder that holds it to LD_LIBRARY_PATH ({})",
                                    file_, dlerror()));
    }
  }

  template <class Function>
  Function* find(const char* name) const {
    void* symbol = dlsym(handle_, name);
    if (symbol == nullptr) throw Unsupported(fmt::format("{} has no {}", file_, name));
    return reinterpret_cast<Function*>(symbol);
  }

 private:
  std::string file_;
  void* handle_;
};

/// Declares `member` as a pointer to `function`, in a class derived from SharedLibrary.
// NOLINTNEXTLINE(bugprone-macro-parentheses): `member` is being declared
#define BROOD_LOADED(member, function) decltype(&(function)) member = find<decltype(function)>(#function)

}  // namespace brood::cuda
