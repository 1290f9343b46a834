#include "python/engine.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <mutex>
#include <optional>
#include <span>
#include <thread>

#include "cuda/address_map.hpp"
#include "cuda/driver.hpp"
#include "cuda/streams.hpp"
#include "gpubench/copy/staged.hpp"
#include "gpubench/copy/transfer.hpp"
#include "host/sizes.hpp"

namespace gpubench::python {
namespace {

using detail::AddressMap;
using detail::driver_function;

constexpr TransferOptions kTransferOptions{.threads = 12};  // With PCIe 5.0, 8 do not keep up with the link.
constexpr std::size_t kLeastStaged = 32 * MiB;
constexpr std::chrono::milliseconds kBetweenPolls{2};
constexpr unsigned long long kAnyCapture = ~0ULL;  // In place of an id, which a capturing stream does not tell.

/// Makes a GPU current for a scope. Going back with cudaSetDevice would create a context on a GPU that nobody uses.
class OnGpu {
 public:
  explicit OnGpu(int gpu) {
    static const auto get = driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
    get(&before_);
    outcome_ = cudaSetDevice(gpu);
    relaxed_.emplace();
  }
  ~OnGpu() {
    static const auto set = driver_function<decltype(cuCtxSetCurrent)>("cuCtxSetCurrent");
    relaxed_.reset();
    set(before_);
  }
  OnGpu(const OnGpu&) = delete;
  OnGpu& operator=(const OnGpu&) = delete;

  [[nodiscard]] cudaError_t outcome() const { return outcome_; }

 private:
  CUcontext before_ = nullptr;
  cudaError_t outcome_;
  std::optional<RelaxedCapture> relaxed_;
};

/// The pairs of a job, by their cudaMemcpyKind.
using Routes = std::array<std::span<Pair>, 4>;

/// What a framework calls GPU memory may be pinned memory that the GPU can reach, or may have been freed. Only a block
/// that moves is asked about, because a cache may leave others unmapped.
bool is_on_gpu(const Blocks& blocks, std::int64_t id, std::int64_t block_bytes, AddressMap& addresses) {
  if (blocks.gpu == kHost) return false;
  const auto kind = addresses.kind_of(blocks.at(id), block_bytes);
  if (kind == AddressMap::Kind::device || kind == AddressMap::Kind::pinned) return kind == AddressMap::Kind::device;
  throw std::invalid_argument(blocks.name.text() + " does not lie within memory that its GPU can reach");
}

Routes sort_into_routes(Job& job) {
  AddressMap addresses;
  const auto split = [&](std::span<Pair> all, Blocks Pair::*side, std::int64_t id) {
    const auto on_gpu = [&](const Pair& pair) { return is_on_gpu(pair.*side, id, pair.block_bytes, addresses); };
    const auto middle = std::partition(all.begin(), all.end(), on_gpu);
    return std::pair(std::span(all.begin(), middle), std::span(middle, all.end()));
  };
  Routes routes;
  const auto [to_gpu, to_host] = split(job.pairs, &Pair::dst, job.dst_ids[0]);
  std::tie(routes[cudaMemcpyDeviceToDevice], routes[cudaMemcpyHostToDevice]) =
      split(to_gpu, &Pair::src, job.src_ids[0]);
  std::tie(routes[cudaMemcpyDeviceToHost], routes[cudaMemcpyHostToHost]) = split(to_host, &Pair::src, job.src_ids[0]);
  return routes;
}

/// Lists the pieces so that those which adjoin on the host follow each other: transfer_batch moves them as one.
void list_pieces(std::span<Pair> pairs, const Job& job, cudaMemcpyKind kind, std::vector<Copy>& pieces) {
  const auto host_side = [&](const Pair& pair) { return (kind == cudaMemcpyHostToDevice ? pair.src : pair.dst).data; };
  const auto adjoin = [&](const Pair& a, const Pair& b) { return host_side(a) + a.block_bytes == host_side(b); };
  const auto add = [&](const Pair& pair, std::size_t i) {
    const Copy piece{pair.dst.at(job.dst_ids[i]), pair.src.at(job.src_ids[i]), std::size_t(pair.block_bytes)};
    if (piece.to != piece.from) pieces.push_back(piece);
  };
  pieces.clear();
  if (kind != cudaMemcpyDeviceToDevice) std::ranges::sort(pairs, {}, host_side);
  if (std::ranges::adjacent_find(pairs, adjoin) != pairs.end()) {
    for (std::size_t i = 0; i < job.dst_ids.size(); ++i) {
      for (const Pair& pair : pairs) add(pair, i);
    }
  } else {
    for (const Pair& pair : pairs) {
      for (std::size_t i = 0; i < job.dst_ids.size(); ++i) add(pair, i);
    }
  }
}

/// What the routines need for one stream, made on first use, and the jobs that the stream has yet to pass.
class Workspace {
 public:
  struct Queued {
    Event passed;
    std::shared_ptr<void> owner;
  };

  // The Workspaces' mutex guards these.
  int gpu = 0;
  unsigned long long stream_id = 0;  // Unlike a handle, it is never used again for another stream.
  std::deque<Queued> queued;

  void enqueue(const Routes& routes, const Job& job, cudaStream_t stream, bool may_wait) {
    const std::lock_guard turn(mutex_);
    for (const auto kind :
         {cudaMemcpyHostToHost, cudaMemcpyDeviceToDevice, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost}) {
      list_pieces(routes[kind], job, kind, pieces_);
      if (pieces_.empty()) continue;
      if (kind == cudaMemcpyHostToHost) {
        check(cudaStreamSynchronize(stream));
        for (const Copy& piece : pieces_) std::memcpy(piece.to, piece.from, piece.bytes);
      } else if (kind == cudaMemcpyDeviceToDevice) {
        copy_batch(pieces_.data(), pieces_.size(), in(stream, batches_));
      } else {
        if (may_wait) std::erase_if(pieces_, [&](const Copy& piece) { return stage_if_large(piece, kind, stream); });
        if (pieces_.empty()) continue;
        transfer_batch(pieces_.data(), pieces_.size(), kind, in(stream, transfers_, kTransferOptions));
      }
    }
  }

 private:
  /// StagedCopier's threads work through a large pageable piece without a pause, but its caller has to wait.
  bool stage_if_large(const Copy& piece, cudaMemcpyKind kind, cudaStream_t stream) {
    const bool uploads = kind == cudaMemcpyHostToDevice;
    if (piece.bytes < kLeastStaged ||
        AddressMap().kind_of(uploads ? piece.from : piece.to, piece.bytes) != AddressMap::Kind::pageable)
      return false;
    if (!copier_) copier_.emplace();
    uploads ? copier_->to_device(piece.to, piece.from, piece.bytes, stream)
            : copier_->to_host(piece.to, piece.from, piece.bytes, stream);
    return true;
  }

  template <class Routine>
  static Routine& in(cudaStream_t stream, std::optional<Routine>& routine, const auto&... options) {
    if (!routine) {
      const Stream own = make_stream();  // The caller's may be busy, or under capture.
      routine.emplace(own.get(), options...);
      check(cudaStreamSynchronize(own.get()));
    }
    routine->set_stream(stream);
    return *routine;
  }

  std::mutex mutex_;
  std::vector<Copy> pieces_;
  std::optional<BatchStream> batches_;
  std::optional<TransferStream> transfers_;
  std::optional<StagedCopier> copier_;
};

/// A workspace is large, and programs make streams freely. So an idle one passes to the next stream that needs one.
class Workspaces {
 public:
  std::shared_ptr<Workspace> lend(int gpu, unsigned long long stream_id) {
    release_finished();
    const std::lock_guard lock(mutex_);
    std::shared_ptr<Workspace> idle;
    for (const auto& space : all_) {
      if (space->gpu != gpu) continue;
      if (space->stream_id == stream_id) return space;
      if (!idle && space.use_count() == 1 && space->queued.empty()) idle = space;
    }
    if (!idle) idle = all_.emplace_back(std::make_shared<Workspace>());
    idle->gpu = gpu;
    idle->stream_id = stream_id;
    return idle;
  }

  /// Takes the event, unless the interpreter is ending: another thread's jobs could then keep it waiting for ever.
  bool hold(Workspace& space, Event& passed, const std::shared_ptr<void>& owner) {
    const std::lock_guard lock(mutex_);
    if (closing_) return false;
    if (!watcher_.joinable()) {
      watcher_ = std::thread([this] { watch(); });
      watched_process_ = getpid();
    }
    space.queued.push_back({std::move(passed), owner});
    changed_.notify_one();
    return true;
  }

  void release_finished() {
    std::vector<std::shared_ptr<void>> owners;  // Destroyed after the lock, because that runs Python code.
    const std::lock_guard lock(mutex_);
    for (const auto& space : all_) {
      if (space->queued.empty()) continue;
      const OnGpu on_gpu(space->gpu);
      // After an error nothing runs any more, and the program's next call of CUDA reports it.
      while (!space->queued.empty() && cudaEventQuery(space->queued.front().passed.get()) != cudaErrorNotReady) {
        owners.push_back(std::move(space->queued.front().owner));
        space->queued.pop_front();
      }
    }
  }

  void close() {
    if (watched_process_ != 0 && watched_process_ != getpid()) return;  // A fork leaves the watcher behind.
    std::unique_lock lock(mutex_);
    closing_ = true;
    changed_.notify_one();
    lock.unlock();
    if (watcher_.joinable()) watcher_.join();
  }

 private:
  /// Polls, because a host function would hold up the stream while it waits for the GIL.
  void watch() {
    while (wait_for_jobs()) {
      std::this_thread::sleep_for(kBetweenPolls);
      release_finished();
    }
  }

  bool wait_for_jobs() {
    const auto is_busy = [](const auto& space) { return !space->queued.empty(); };
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closing_ || std::ranges::any_of(all_, is_busy); });
    return std::ranges::any_of(all_, is_busy);
  }

  std::atomic<pid_t> watched_process_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::shared_ptr<Workspace>> all_;
  bool closing_ = false;
  std::thread watcher_;
};

Workspaces& workspaces = *new Workspaces;  // Never destroyed: at exit, CUDA may be gone already.

}  // namespace

void require_gpu() {
  int gpus = 0;
  if (const cudaError_t code = cudaGetDeviceCount(&gpus); code != cudaSuccess) {
    throw CudaError(code, "gpubench needs an NVIDIA GPU with a driver for CUDA " +
                              std::to_string(CUDART_VERSION / 1000) + ", and CUDA says: " + cudaGetErrorString(code));
  }
}

void run(Job job, int gpu, cudaStream_t stream, bool non_blocking, const std::shared_ptr<void>& owner) {
  const OnGpu on_gpu(gpu);
  check(on_gpu.outcome());
  const Routes routes = sort_into_routes(job);
  const bool involves_host = routes[cudaMemcpyDeviceToDevice].size() < job.pairs.size();
  if (detail::is_capturing(stream)) {
    if (involves_host) throw std::invalid_argument("only copies within the GPU can be captured in a CUDA graph");
    // A captured batch uses none of its workspace, and the graph's arrays are the caller's to keep.
    return workspaces.lend(gpu, kAnyCapture)->enqueue(routes, job, stream, false);
  }
  unsigned long long stream_id = 0;
  check(cudaStreamGetId(stream, &stream_id));
  const auto space = workspaces.lend(gpu, stream_id);
  try {
    space->enqueue(routes, job, stream, !non_blocking);
    Event passed = make_event();
    check(cudaEventRecord(passed.get(), stream));
    if ((non_blocking || !involves_host) && workspaces.hold(*space, passed, owner)) return;
    check(cudaEventSynchronize(passed.get()));
    workspaces.release_finished();
  } catch (...) {
    detail::wait_quietly(stream);  // Nothing may still be moving when the arrays are let go.
    throw;
  }
}

void shut_down() { workspaces.close(); }

PinnedBuffer pin(std::size_t bytes, int gpu) {
  const OnGpu on_gpu(gpu);
  check(on_gpu.outcome());
  return PinnedBuffer(bytes);
}

}  // namespace gpubench::python
