#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "geodesica/core/array.h"
#include "geodesica/core/threads.h"

namespace geodesica {

/// Calls `work(i)` for each i in [0, count), in any order and on any thread. An exception is passed on.
/// The caller's watchdog is checked before each call.
void parallel_for(Index count, const std::function<void(Index)>& work);

/// Lends each running task a workspace of its own, and keeps it for the next task.
template <class Workspace>
class WorkspacePool {
 public:
  explicit WorkspacePool(std::function<std::unique_ptr<Workspace>()> make) : make_(std::move(make)) {}

  template <class Work>
  void use(const Work& work) const {
    std::unique_ptr<Workspace> workspace;
    if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
      workspace = std::move(idle_.back());
      idle_.pop_back();
    }
    if (!workspace) workspace = make_();
    work(*workspace);
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(workspace));
  }

 private:
  std::function<std::unique_ptr<Workspace>()> make_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Workspace>> idle_;
};

/// A value that is made by the first thread to ask for it. If that throws, as at a time limit, the next one tries
/// again. With libstdc++, `std::call_once` can hang then (GCC bug 66146).
template <class T>
class Lazy {
 public:
  template <class Make>
  T& get(const Make& make) const {
    if (!made_) {
      const std::scoped_lock lock(mutex_);
      if (!value_) value_ = make();
      made_ = true;
    }
    return *value_;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::atomic<bool> made_ = false;
  mutable std::unique_ptr<T> value_;
};

}  // namespace geodesica
