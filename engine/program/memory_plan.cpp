#include "engine/program/memory_plan.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "kernels/op_offsets.h"

namespace brood {
namespace {

constexpr int buffer_shift = 40;
constexpr std::int64_t alignment = 256;

std::size_t buffer_of(Offset provisional) { return provisional >> buffer_shift; }
std::int64_t aligned(std::int64_t bytes) { return (bytes + alignment - 1) / alignment * alignment; }

/// The unused stretches of the arena above a floor.
class Gaps {
 public:
  explicit Gaps(Offset floor) : ends_{{floor, std::numeric_limits<Offset>::max()}} {}

  /// From the start of the lowest gap that holds them.
  Offset take(std::int64_t bytes) {
    const auto gap =
        std::ranges::find_if(ends_, [&](const auto& one) { return one.second - one.first >= bytes; });
    const auto [start, end] = *gap;
    ends_.erase(gap);
    if (start + bytes < end) ends_.emplace(start + bytes, end);
    return start;
  }

  void give_back(Offset start, std::int64_t bytes) {
    Offset end = start + bytes;
    if (const auto following = ends_.extract(end)) end = following.mapped();
    const auto next = ends_.lower_bound(start);
    if (next != ends_.begin() && std::prev(next)->second == start) start = std::prev(next)->first;
    ends_[start] = end;
  }

 private:
  std::map<Offset, Offset> ends_;  ///< by start
};

}  // namespace

Offset MemoryPlan::create(std::int64_t bytes, Lifetime lifetime) {
  buffers_.push_back({bytes, lifetime});
  return static_cast<Offset>(buffers_.size() - 1) << buffer_shift;
}

Offset MemoryPlan::append(Offset buffer, std::int64_t bytes) {
  std::int64_t& size = buffers_[buffer_of(buffer)].bytes;
  size += bytes;
  return buffer + size - bytes;
}

std::int64_t MemoryPlan::bytes(Offset buffer) const { return buffers_[buffer_of(buffer)].bytes; }

Offset MemoryPlan::resolve(Offset provisional) const {
  if (provisional == absent) return absent;
  return buffers_[buffer_of(provisional)].place + (provisional & ((Offset{1} << buffer_shift) - 1));
}

std::int64_t MemoryPlan::place(std::span<Op> ops) {
  Offset floor = 0;
  for (Buffer& buffer : buffers_) {
    buffer.place = buffer.lifetime == Lifetime::always ? floor : absent;
    if (buffer.lifetime == Lifetime::always) floor += aligned(buffer.bytes);
  }
  std::vector<std::size_t> last_use(buffers_.size());
  for (std::size_t index = 0; index < ops.size(); ++index) {
    for_each_offset(ops[index], [&](Offset offset) { last_use[buffer_of(offset)] = index; });
  }

  Gaps gaps(floor);
  std::int64_t arena_bytes = floor;
  for (std::size_t index = 0; index < ops.size(); ++index) {
    std::set<const Buffer*> dying;
    for_each_offset(ops[index], [&](Offset& offset) {
      Buffer& buffer = buffers_[buffer_of(offset)];
      if (buffer.place == absent) {
        buffer.place = gaps.take(aligned(buffer.bytes));
        arena_bytes = std::max(arena_bytes, buffer.place + aligned(buffer.bytes));
      }
      if (buffer.lifetime == Lifetime::while_used && last_use[buffer_of(offset)] == index)
        dying.insert(&buffer);
      offset = resolve(offset);
    });
    for (const Buffer* buffer : dying) gaps.give_back(buffer->place, aligned(buffer->bytes));
  }
  return arena_bytes;
}

}  // namespace brood
