#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <new>

namespace brood::svm {

/// A mapping of its own, which takes memory only where it is touched and gives all of it back.
template <class T>
std::shared_ptr<T> large_array(std::int64_t count) {
  const std::size_t bytes = std::max<std::int64_t>(count, 1) * sizeof(T);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  if (bytes >= std::size_t{32} << 20) madvise(memory, bytes, MADV_HUGEPAGE);
  return {static_cast<T*>(memory), [bytes](T* array) { munmap(array, bytes); }};
}

}  // namespace brood::svm
