#include "kernels/cudnn/descriptor.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "kernels/errors.h"

namespace brood::cudnn {
namespace {

std::vector<cudnnBackendDescriptor_t> raw(const std::vector<Descriptor>& descriptors) {
  std::vector<cudnnBackendDescriptor_t> result(descriptors.size());
  std::ranges::transform(descriptors, result.begin(), &Descriptor::get);
  return result;
}

}  // namespace

void check(cudnnStatus_t status, const char* what) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  std::array<char, 512> detail{};
  cudnnGetLastErrorString(detail.data(), detail.size());
  const std::string message =
      fmt::format("cuDNN failed while {}: {} {}", what, cudnnGetErrorString(status), detail.data());
  if (CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED) throw Unsupported(message);
  if (status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED ||
      status == CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED) {
    throw OutOfMemory(message);
  }
  throw DeviceFault(message);
}

Descriptor::Descriptor(cudnnBackendDescriptorType_t type) {
  cudnnBackendDescriptor_t descriptor = nullptr;
  check(cudnnBackendCreateDescriptor(type, &descriptor), "creating a descriptor");
  state_->descriptor = {descriptor, cudnnBackendDestroyDescriptor};
}

Descriptor& Descriptor::set(Name name, cudnnBackendAttributeType_t type, std::int64_t count,
                            const void* values) {
  check(cudnnBackendSetAttribute(get(), name, type, count, values), "setting an attribute");
  return *this;
}

Descriptor& Descriptor::set(Name name, const std::vector<std::int64_t>& values) {
  return set(name, CUDNN_TYPE_INT64, std::ssize(values), values.data());
}

Descriptor& Descriptor::set(Name name, const std::vector<Descriptor>& values) {
  for (const Descriptor& value : values) state_->parts.push_back(value.state_);
  return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, std::ssize(values), raw(values).data());
}

Descriptor& Descriptor::finish() {
  check(cudnnBackendFinalize(get()), "finalising a descriptor");
  return *this;
}

std::int64_t Descriptor::read(Name name, cudnnBackendAttributeType_t type, std::int64_t most,
                              void* values) const {
  std::int64_t count = 0;
  check(cudnnBackendGetAttribute(get(), name, type, most, &count, values), "reading an attribute");
  return std::min(count, most);
}

std::vector<Descriptor> Descriptor::descriptors(Name name, cudnnBackendDescriptorType_t type,
                                                std::int64_t most) const {
  std::vector<Descriptor> result;
  while (std::ssize(result) < most) result.emplace_back(type).state_->parts.push_back(state_);
  result.erase(result.begin() + read(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, most, raw(result).data()),
               result.end());
  return result;
}

}  // namespace brood::cudnn
