// Turns a call's arrays into a checked job. Every refusal here comes before the GPU is touched.
#include <optional>

#include "gpubench/cuda/device.hpp"
#include "python/array.hpp"
#include "python/engine.hpp"

namespace gpubench::python {
namespace {

using Ids = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig>;

std::string text_of(nb::handle object) { return nb::str(object).c_str(); }

class Call {
 public:
  /// Without `in_blocks`, each array is one block, and the ids are {0}.
  Call(Job job, bool in_blocks) : job_(std::move(job)), in_blocks_(in_blocks) {
    if (job_.dst_ids.size() != job_.src_ids.size()) {
      throw std::invalid_argument("dst_ids has length " + std::to_string(job_.dst_ids.size()) + ", but src_ids has " +
                                  std::to_string(job_.src_ids.size()));
    }
    dst_ids_.require_distinct();
  }

  void run(const nb::tuple& dst, const nb::tuple& src, bool single, nb::handle stream, bool non_blocking) {
    kept_.append(dst);
    kept_.append(src);
    job_.pairs.reserve(dst.size());
    for (std::size_t k = 0; k < dst.size(); ++k) {
      const std::ptrdiff_t index = single ? -1 : static_cast<std::ptrdiff_t>(k);
      const Array to = reader_.read(dst[k], {"dst", index}, true);
      const Array from = reader_.read(src[k], {"src", index}, false);
      add(to, from);
      for (const Array* array : {&to, &from}) {
        note_gpu(*array);
        // After `tensor.data = other`, the tensor no longer holds the memory that is moving. Within the GPU and in the
        // current stream, PyTorch's allocator reuses it in stream order, and asking would double the call's time.
        if ((non_blocking || !stream.is_none()) && nb::hasattr(array->object, "untyped_storage")) {
          kept_.append(array->object.attr("untyped_storage")());
        }
      }
    }
    if (job_.pairs.empty()) return;

    require_gpu();
    const int gpu = on_gpu_.empty() ? current_device() : on_gpu_.front().gpu();
    if (on_gpu_.empty()) on_gpu_.push_back(reader_.read(dst[0], {"dst", 0}, true));
    auto* const chosen =
        stream.is_none() ? current_stream(gpu) : reinterpret_cast<cudaStream_t>(nb::cast<std::uintptr_t>(stream));
    const std::shared_ptr<void> owner(kept_.release().ptr(), [](PyObject* kept) {
      const nb::gil_scoped_acquire locked;
      Py_DECREF(kept);
    });
    const nb::gil_scoped_release unlocked;
    python::run(std::move(job_), gpu, chosen, non_blocking, owner);
  }

 private:
  void add(const Array& dst, const Array& src) {
    const auto refuse = [&](const char* what, nb::handle of_dst, nb::handle of_src) {
      return dst.name.text() + " has " + what + text_of(of_dst) + ", but " + src.name.text() + " has " +
             text_of(of_src);
    };
    if (dst.tensor.dtype != src.tensor.dtype || dst.disguised || src.disguised) {
      const nb::object of_dst = frameworks_.attr("type_name")(dst.object);
      const nb::object of_src = frameworks_.attr("type_name")(src.object);
      if (!of_dst.equal(of_src)) throw nb::type_error(refuse("the type ", of_dst, of_src).c_str());
    }
    const Layout to = layout_of_a_block(dst);
    const Layout from = layout_of_a_block(src);
    if (!std::ranges::equal(to.shape, from.shape)) {
      throw std::invalid_argument(
          refuse("the shape ", nb::tuple(dst.object.attr("shape")), nb::tuple(src.object.attr("shape"))));
    }
    const Pair pair{blocks_of(dst), blocks_of(src), to.elements() * dst.element_bytes()};
    dst_ids_.require_within(pair.dst);
    src_ids_.require_within(pair.src);
    if (pair.block_bytes == 0 || job_.dst_ids.empty()) return;

    require_copyable(dst, to);
    require_copyable(src, from);
    if (!to.has_order_of(from)) {
      throw std::invalid_argument(dst.name.text() + " and " + src.name.text() +
                                  " keep their dimensions in different orders in memory; make both contiguous");
    }
    require_apart(pair, job_, dst_ids_, src_ids_);
    job_.pairs.push_back(pair);
  }

  [[nodiscard]] Layout layout_of_a_block(const Array& array) const {
    if (!in_blocks_) return array.layout();
    if (array.tensor.ndim == 0) throw std::invalid_argument(array.name.text() + " has no dimension to number blocks");
    return array.layout().of_a_block();
  }

  [[nodiscard]] Blocks blocks_of(const Array& array) const {
    if (!in_blocks_) return {array.name, array.gpu(), array.data(), 1, 0};
    return {array.name, array.gpu(), array.data(), array.tensor.shape[0],
            array.tensor.strides[0] * array.element_bytes()};
  }

  void require_copyable(const Array& array, const Layout& block) const {
    if (array.tensor.data == nullptr) throw std::invalid_argument(array.name.text() + " has no memory of its own");
    if (!block.is_dense()) {
      throw std::invalid_argument((in_blocks_ ? "a block of " : "") + array.name.text() + " is not contiguous");
    }
  }

  void note_gpu(const Array& array) {
    if (array.gpu() == kHost) return;
    if (!on_gpu_.empty() && on_gpu_.front().gpu() != array.gpu()) {
      throw std::invalid_argument(array.name.text() + " is on GPU " + std::to_string(array.gpu()) + ", but " +
                                  on_gpu_.front().name.text() + " is on GPU " + std::to_string(on_gpu_.front().gpu()));
    }
    const auto has_same_type = [&](const Array& other) { return other.object.type().is(array.object.type()); };
    if (std::ranges::none_of(on_gpu_, has_same_type)) on_gpu_.push_back(array);
  }

  [[nodiscard]] cudaStream_t current_stream(int gpu) const {
    cudaStream_t stream = reader_.current_stream(on_gpu_.front(), gpu);
    for (const Array& other : std::span(on_gpu_).subspan(1)) {
      if (reader_.current_stream(other, gpu) == stream) continue;
      throw std::invalid_argument("the frameworks of " + on_gpu_.front().name.text() + " and " + other.name.text() +
                                  " have different current streams; choose one with stream=");
    }
    return stream;
  }

  Job job_;
  bool in_blocks_;
  SortedIds dst_ids_{"dst_ids", job_.dst_ids};
  SortedIds src_ids_{"src_ids", job_.src_ids};
  nb::module_ frameworks_ = nb::module_::import_("gpubench._frameworks");
  ArrayReader reader_{frameworks_};
  std::vector<Array> on_gpu_;  // The first of each Python type.
  nb::list kept_;
};

void copy(const nb::tuple& dst, const nb::tuple& src, bool single, nb::handle stream, bool non_blocking) {
  Call({{}, {0}, {0}}, false).run(dst, src, single, stream, non_blocking);
}

void copy_blocks(const nb::tuple& dst, const nb::tuple& src, bool single, const Ids& dst_ids, const Ids& src_ids,
                 nb::handle stream, bool non_blocking) {
  const auto listed = [](const Ids& ids) { return std::vector(ids.data(), ids.data() + ids.size()); };
  Call({{}, listed(dst_ids), listed(src_ids)}, true).run(dst, src, single, stream, non_blocking);
}

nb::ndarray<nb::numpy, std::uint8_t> pinned_bytes(std::size_t bytes, int gpu) {
  PinnedBuffer* buffer = nullptr;
  {
    const nb::gil_scoped_release unlocked;
    buffer = new PinnedBuffer(pin(bytes, gpu));
  }
  const nb::capsule owner(buffer, [](void* owned) noexcept {
    const nb::gil_scoped_release unlocked;  // Unpinning waits for the GPU, which protects PyTorch's own copies.
    delete static_cast<PinnedBuffer*>(owned);
  });
  return {buffer->data(), {bytes}, owner};
}

}  // namespace
}  // namespace gpubench::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace gpubench::python;
  const auto any = nb::arg().none();
  module.def("copy", copy, nb::arg(), nb::arg(), nb::arg(), any, nb::arg());
  module.def("copy_blocks", copy_blocks, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), any, nb::arg());
  module.def("pinned_bytes", pinned_bytes);
  module.def("require_gpu", require_gpu);
  nb::module_::import_("atexit").attr("register")(
      nb::cpp_function(shut_down, nb::call_guard<nb::gil_scoped_release>()));
}
