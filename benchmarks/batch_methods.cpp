#include "batch_methods.hpp"

#include <algorithm>
#include <cstring>

#include "batch_rivals.hpp"
#include "copy/memcpy_batch.hpp"
#include "device/scatter.hpp"
#include "gpubench/copy/copy.hpp"
#include "gpubench/copy/transfer.hpp"

namespace gpubench {
namespace {

using List = std::vector<Copy>;
using Movers = std::vector<Mover>;

bool crosses_link(BatchKind kind) { return kind == BatchKind::to_device || kind == BatchKind::to_host; }

/// Room for a list, pinned and on the GPU. The cases share it, since allocating takes longer than most of them.
struct ListMemory {
  static const ListMemory& with_room(const Trial& trial, std::size_t bytes) {
    auto& memory = trial.shared<ListMemory>();
    if (bytes > memory.capacity) {
      memory = {make_host_alloc_array<std::byte>(bytes), make_device_array<std::byte>(bytes), bytes};
    }
    return memory;
  }

  /// Returns where a kernel finds the list. A short one is read soonest in pinned memory, and a long one after an
  /// upload.
  std::byte* put(const void* list, std::size_t bytes, bool uploads, cudaStream_t stream) const {
    std::memcpy(pinned.get(), list, bytes);
    if (uploads) memcpy_async(resident.get(), pinned.get(), bytes, stream);
    return uploads ? resident.get() : pinned.get();
  }

  HostAllocArray<std::byte> pinned;
  DeviceArray<std::byte> resident;
  std::size_t capacity = 0;
};

const Copy* resident_list(const Trial& trial, const List& list, cudaStream_t stream) {
  const ListMemory& memory = ListMemory::with_room(trial, list.size() * sizeof(Copy));
  return reinterpret_cast<const Copy*>(memory.put(list.data(), list.size() * sizeof(Copy), true, stream));
}

/// The GPU's one BatchStream or TransferStream.
template <class T>
T& shared_in(const Trial& trial, cudaStream_t stream) {
  T& shared = trial.shared<T>(stream);
  shared.set_stream(stream);
  return shared;
}

Movers loop_movers(Trial&, Batch&, cudaStream_t stream) {
  return {[=](const List& list) {
    for (const Copy& piece : list) memcpy_async(piece.to, piece.from, piece.bytes, stream);
  }};
}

// On an H100, 16 branches replay five times as fast as one chain, or as nodes with no dependencies at all.
Graph graph_of(const std::vector<Copy>& list) {
  constexpr std::size_t kBranches = 16;
  cudaGraph_t created = nullptr;
  check(cudaGraphCreate(&created, 0));
  Graph graph(created);
  std::vector<cudaGraphNode_t> nodes(list.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const auto& [to, from, bytes] = list[i];
    const cudaGraphNode_t* before = i < kBranches ? nullptr : &nodes[i - kBranches];
    check(cudaGraphAddMemcpyNode1D(&nodes[i], created, before, before != nullptr ? 1 : 0, to, from, bytes,
                                   cudaMemcpyDeviceToDevice));
  }
  return graph;
}

Movers graph_movers(Trial& trial, Batch& batch, cudaStream_t stream) {
  struct Built {
    Copy first;  // Tells whether the buffers have moved since.
    GraphExec replay;
  };
  const List& list = batch.list(0);
  Built& built = trial.kept([] { return Built{}; });
  if (built.first.to != list.front().to || built.first.from != list.front().from) {
    built = {list.front(), instantiate(graph_of(list), stream)};
  }
  return {[&built, stream](const List&) { check(cudaGraphLaunch(built.replay.get(), stream)); }};
}

Movers batch_api_movers(Trial&, Batch& batch, cudaStream_t stream) {
  if (!detail::MemcpyBatch::is_available())
    throw Skip("cudaMemcpyBatchAsync needs a toolkit and a driver for CUDA 12.8");
  const auto with = [=](bool prefer_overlap) {
    return [=, call = detail::MemcpyBatch()](const List& list) mutable {
      call.clear();
      for (const Copy& piece : list) call.add(piece);
      call.enqueue(stream, prefer_overlap);
    };
  };
  return crosses_link(batch.kind()) ? Movers{with(false), with(true)} : Movers{with(false)};
}

// At its best: its arrays lie ready in one block, and its scratch space is kept.
Movers cub_movers(Trial& trial, Batch& batch, cudaStream_t stream) {
  const List& pieces = batch.list(0);
  if (!kHasCubBatch) throw Skip("this toolkit's CUB has no DeviceMemcpy; build with a later CUDA");
  if (trial.axis("bytes") > kLargestForCub) throw Skip("CUB is measured with 32-bit sizes, its fastest");
  const std::vector<std::byte> arrays = cub_list(pieces);
  std::size_t scratch_bytes = 0;
  launch_cub_batch(nullptr, scratch_bytes, nullptr, pieces.size(), stream);
  const std::size_t scratch_at = round_up(arrays.size(), kPage);
  const ListMemory& memory = ListMemory::with_room(trial, scratch_at + scratch_bytes);
  std::byte* const resident = memory.put(arrays.data(), arrays.size(), true, stream);
  const auto launch = [=, count = pieces.size()](std::byte* list) {
    std::size_t room = scratch_bytes;
    launch_cub_batch(resident + scratch_at, room, list, count, stream);
  };
  if (batch.kind() == BatchKind::resident) return {[=](const List&) { launch(resident); }};
  const auto with = [&](bool uploads) {
    return [=, &memory](const List&) { launch(memory.put(arrays.data(), arrays.size(), uploads, stream)); };
  };
  return {with(true), with(false)};
}

Movers plain_movers(Trial& trial, Batch& batch, cudaStream_t stream) {
  if (batch.kind() == BatchKind::resident) {
    const Copy* const resident = resident_list(trial, batch.list(0), stream);
    return {[=](const List& list) { launch_plain_batch(resident, list.size(), stream); }};
  }
  const ListMemory& memory = ListMemory::with_room(trial, batch.list(0).size() * sizeof(Copy));
  const auto with = [&](bool uploads) {
    return [=, &memory](const List& list) {
      const std::byte* const placed = memory.put(list.data(), list.size() * sizeof(Copy), uploads, stream);
      launch_plain_batch(reinterpret_cast<const Copy*>(placed), list.size(), stream);
    };
  };
  return {with(true), with(false)};
}

Movers kernel_movers(Trial& trial, Batch& batch, cudaStream_t stream) {
  auto& batches = shared_in<BatchStream>(trial, stream);
  if (batch.kind() != BatchKind::resident) {
    return {[&batches](const List& list) { copy_batch(list.data(), list.size(), batches); }};
  }
  return {[&batches, resident = resident_list(trial, batch.list(0), stream)](const List& list) {
    copy_batch_resident(resident, list.size(), batches);
  }};
}

Movers transfer_movers(Trial& trial, Batch& batch, cudaStream_t stream) {
  const auto kind = batch.kind() == BatchKind::to_device ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
  return {[kind, &transfers = shared_in<TransferStream>(trial, stream)](const List& list) {
    transfer_batch(list.data(), list.size(), kind, transfers);
  }};
}

// The fastest copy there is, started in the fastest way: a graph takes the host less time, and the GPU more.
Movers contiguous_movers(Trial& trial, Batch& batch, cudaStream_t stream) {
  if (crosses_link(batch.kind())) return loop_movers(trial, batch, stream);
  const Mover one_copy = [=](const List& list) { copy(list[0].to, list[0].from, list[0].bytes, stream); };
  if (batch.kind() == BatchKind::resident) return {one_copy};
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  one_copy(batch.list(0));
  cudaGraph_t captured = nullptr;
  check(cudaStreamEndCapture(stream, &captured));
  const std::shared_ptr<CUgraphExec_st> replay = instantiate(Graph(captured), stream);
  return {[=](const List&) { check(cudaGraphLaunch(replay.get(), stream)); }};
}

std::vector<BatchMethod> all_batch_methods(BatchKind kind) {
  const auto filling_the_gpu = [=](const Method& method) {
    return crosses_link(kind) ? holding_the_gpu(method) : method;
  };
  return {
      {{"loop", {}, "a memcpy for each piece, all queued and then waited for once", "cudaMemcpyAsync in a loop"},
       loop_movers},
      {{"graph", {}, "those memcpys, replayed as a graph of 16 branches", "cudaGraphLaunch"}, graph_movers},
      {{"batch_api", {}, "the runtime's own batch call", "cudaMemcpyBatchAsync"}, batch_api_movers},
      {{"cub", {}, "CUB's batched copy", "cub::DeviceMemcpy::Batched"}, cub_movers},
      {filling_the_gpu(
           {"plain", {}, "a hand-written kernel with a block for each piece", "a kernel with a block for each piece"}),
       plain_movers},
      {filling_the_gpu({"kernel",
                        {},
                        "gpubench's kernels for batches within a GPU",
                        kind == BatchKind::resident ? "gpubench::copy_batch_resident" : "gpubench::copy_batch"}),
       kernel_movers},
      {{"transfer_batch",
        {},
        "the copy engine for large pieces and for runs that adjoin on the host, and a kernel of a few warps for the "
        "rest",
        "gpubench::transfer_batch",
        "Pieces that do not adjoin in runs of 128 KiB on the host go by a small kernel, which slows matrix products; "
        "keep a block's layers together there."},
       transfer_movers},
      {{"contiguous", {}, "one copy of as many bytes, as a limit"}, contiguous_movers}};
}

}  // namespace

Batch::Batch(Trial& trial, BatchKind kind, bool contiguous, const std::function<std::vector<Piece>()>& pieces)
    : kind_(kind) {
  struct Layout {
    std::vector<Piece> listed;
    std::vector<Piece> by_destination{};
    std::size_t bytes = 0;
  };
  const Layout& layout = trial.kept([&] {
    Layout made{pieces()};
    for (const Piece& piece : made.listed) made.bytes += piece.bytes;
    if (contiguous) made.listed = whole(made.bytes);
    made.by_destination = made.listed;
    std::ranges::sort(made.by_destination, {}, &Piece::to);
    return made;
  });
  pieces_ = &layout.listed;
  bytes_ = layout.bytes;
  const Direction direction = kind == BatchKind::to_device ? Direction::to_device : Direction::to_host;
  Transfer transfer = crosses_link(kind) ? link_transfer(direction, Memory::pinned, bytes_)
                                         : Transfer{Memory::device, Memory::device, {}, Reuse::same};
  transfer.pieces = layout.by_destination;
  buffers_ = &trial.buffers(std::move(transfer));
}

const std::vector<Copy>& Batch::list(std::size_t job) {
  std::byte* const to = buffers_->to(job);
  const std::byte* const from = buffers_->from(job);
  list_.clear();
  for (const Piece& piece : *pieces_) list_.push_back({to + piece.to, from + piece.from, piece.bytes});
  return list_;
}

std::vector<Piece> link_pieces(const Trial& trial, BatchKind kind, std::size_t count) {
  constexpr std::size_t kAlignment = 128;  // As the blocks of a pool have.
  const std::size_t bytes = trial.axis("bytes");
  const std::size_t adjoining = std::min(trial.axis(kAdjoining.name), count);
  std::vector<Piece> pieces = scatter(std::vector(count, bytes), kAlignment);
  const std::vector<Piece> runs = scatter(std::vector(ceil_div(count, adjoining), adjoining * bytes), kAlignment);
  const auto on_host = kind == BatchKind::to_device ? &Piece::from : &Piece::to;
  for (std::size_t i = 0; i < count; ++i) pieces[i].*on_host = runs[i / adjoining].*on_host + i % adjoining * bytes;
  return pieces;
}

std::vector<Method> batch_methods(const std::vector<ChosenMethod>& chosen, BatchKind kind,
                                  void (*measure)(Trial&, BatchKind, const BatchMethod&)) {
  std::vector<Method> methods;
  for (const BatchMethod& method : all_batch_methods(kind)) {
    const auto choice = std::ranges::find(chosen, method.declared.name, &ChosenMethod::name);
    if (choice == chosen.end()) continue;
    methods.push_back(method.declared);
    methods.back().only = choice->only;
    methods.back().run = [=](Trial& trial) { measure(trial, kind, method); };
  }
  return methods;
}

const Mover& fastest(Trial& trial, const Movers& movers, const std::function<double(const Mover&)>& seconds) {
  struct Choice {
    std::size_t index;
  };
  const auto choose = [&] {
    if (movers.size() == 1) return Choice{0};
    seconds(movers.front());  // The first run is slow whatever its setting.
    std::vector<double> times(movers.size());
    std::ranges::transform(movers, times.begin(), seconds);
    return Choice{static_cast<std::size_t>(std::ranges::min_element(times) - times.begin())};
  };
  return movers.at(trial.kept(choose).index);
}

}  // namespace gpubench
