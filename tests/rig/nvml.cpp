// In place of NVML, the program gets the stand-in, which describes the logical GPUs as idle cards on NVSwitch.
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string_view>

#include "rig/node.hpp"
#include "stand_in/nvml.hpp"

namespace gpubench::rig {
namespace {

std::string hang() {
  const char* const setting = std::getenv("GPUBENCH_RIG_NVML_HANGS");
  return setting == nullptr ? "" : setting;
}

/// "later" and "last" begin once the GPU has been used, and "last" spares the workers.
std::function<bool()> hang_of(int gpu) {
  const auto is = [&](const char* kind) { return hang() == fmt::format("{} {}", kind, gpu); };
  if (is("always")) return [] { return true; };
  std::string arguments;
  std::getline(std::ifstream("/proc/self/cmdline"), arguments);
  if (!is("later") && (!is("last") || arguments.find("monitor") == std::string::npos)) return {};
  return [context = fmt::format("{}/context{}", std::getenv("GPUBENCH_RIG_FOLDER"), gpu)] {
    return std::filesystem::exists(context);
  };
}

/// With "again 3", only processes that start after that GPU's sticky error.
bool hangs_at_init() {
  return hang() == "init" ||
         (hang().starts_with("again ") &&
          std::filesystem::exists(fmt::format("{}/sticky{}", std::getenv("GPUBENCH_RIG_FOLDER"), hang().back())));
}

void describe_cards() {
  constexpr unsigned kNvlinkSpeedField = 164;
  for (int gpu = 0; gpu < Node::kMostGpus; ++gpu) {
    stand_in::cards().push_back({.id = fmt::format("0000:{:02x}:00.0", Node::kFirstBus + gpu),
                                 .nvlinks = {18, {.fields = {{kNvlinkSpeedField, 25000}}}},
                                 .computing = {{.pid = static_cast<unsigned>(getpid())}},
                                 .hangs = hang_of(gpu)});
  }
}

}  // namespace

extern "C" void* __real_dlopen(const char* file, int flags);

extern "C" void* __wrap_dlopen(const char* file, int flags) {
  if (file == nullptr || !std::string_view(file).starts_with("libnvidia-ml")) return __real_dlopen(file, flags);
  while (hangs_at_init()) pause();
  describe_cards();
  return __real_dlopen(GPUBENCH_STAND_IN_NVML, flags);
}

}  // namespace gpubench::rig
