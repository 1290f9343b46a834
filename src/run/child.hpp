#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "harness/errors.hpp"
#include "run/channel.hpp"

namespace gpubench {

/// What a child process does. Define one at file scope.
struct Role {
  Role(const char* name, void (*play)(const Channel& parent));
  const char* name;
};

/// If these arguments are a child's, plays its role and returns true.
bool play_role(int argc, char** argv);

/// The process may not start enough threads, or open enough files. That is no fault of a GPU.
struct LimitReached : UsageError {
  using UsageError::UsageError;
};

/// Names the limit, and its remedy, if the process is so close to one that CUDA may fail for it.
std::optional<std::string> tight_limit();

/// A child that is killed or crashes as it starts gets this many tries.
inline constexpr int kTriesToStart = 3;

/// This program, started again to play a role. A fork would not do, since CUDA does not survive one. The child ignores
/// the signals that stop a run, and never outlives this object or its process. What it prints goes to standard error
/// when this object ends: one that is stuck in the driver cannot be killed, and must not hold the caller's pipes open.
class Child {
 public:
  /// `visible_gpus` replaces CUDA_VISIBLE_DEVICES. Throws LimitReached.
  explicit Child(const Role& role, const std::optional<std::string>& visible_gpus = std::nullopt);
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  [[nodiscard]] const Channel& channel() const { return *channel_; }

  /// Gives it time to end by itself, and says how it did: "was killed by signal 9 (Killed)". Nothing if it still runs.
  std::optional<std::string> await_end();

 private:
  std::optional<Channel> channel_;
  std::optional<Channel> printed_;
  pid_t pid_ = 0;
  std::optional<std::string> ending_;
};

}  // namespace gpubench
