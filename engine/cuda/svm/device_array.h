// Typed arrays in a card's memory, counted so that the solver can keep to its limit.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "kernels/cuda/runtime.h"

namespace brood::svm {

template <class T>
using DeviceArray = std::shared_ptr<T>;

template <class T>
constexpr std::int64_t bytes_of(std::int64_t count) {
  return std::max<std::int64_t>(count, 1) * std::int64_t{sizeof(T)};
}

/// A stream, and the arrays allocated in its order. They must not outlive it.
class ArrayStream {
 public:
  ArrayStream(int card, const cuda::Hardware& hardware) : stream_(card), hardware_(hardware) {}

  cuda::Site site() { return {stream_, hardware_, nullptr}; }
  void wait() { stream_.wait(); }
  /// Of the arrays that are alive.
  std::int64_t bytes() const { return bytes_; }

  template <class T>
  DeviceArray<T> allocate(std::int64_t count) {
    const std::int64_t bytes = bytes_of<T>(count);
    const cuda::Memory memory = stream_.allocate(bytes);
    bytes_ += bytes;
    return {reinterpret_cast<T*>(memory.get()), [this, memory, bytes](T* /*values*/) { bytes_ -= bytes; }};
  }

  template <class T>
  DeviceArray<T> upload(const std::vector<T>& values) {
    DeviceArray<T> array = allocate<T>(std::ssize(values));
    write(array.get(), values);
    return array;
  }

  template <class T>
  void write(T* device, const std::vector<T>& values) {
    stream_.write(reinterpret_cast<char*>(device), std::as_bytes(std::span(values)));
  }

  template <class T>
  void read(const T* device, std::span<T> values) {
    stream_.read(reinterpret_cast<const char*>(device), std::as_writable_bytes(values));
  }

 private:
  cuda::Stream stream_;
  cuda::Hardware hardware_;
  std::int64_t bytes_ = 0;
};

}  // namespace brood::svm
