#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "geodesica/core/array.h"

namespace geodesica::cli::hdf5 {

/// A group, an array or an attribute in an HDF5 file, which stays open while any of its nodes lives. What cannot be
/// read throws InputError, with the node's path.
class Node {
 public:
  /// The root group.
  [[nodiscard]] static Node open(const std::string& file);

  [[nodiscard]] const std::string& path() const { return path_; }

  [[nodiscard]] bool is_group() const;
  /// The names in a group, sorted; none for an array.
  [[nodiscard]] std::vector<std::string> members() const;
  [[nodiscard]] bool has(const std::string& member) const;
  [[nodiscard]] Node operator/(const std::string& member) const;
  [[nodiscard]] bool has_attribute(const std::string& name) const;
  [[nodiscard]] Node attribute(const std::string& name) const;

  [[nodiscard]] Shape shape() const;
  [[nodiscard]] bool holds_texts() const;
  [[nodiscard]] bool holds_truths() const;
  [[nodiscard]] std::vector<std::string> texts() const;
  /// T is double or Index. Booleans are 0 and 1.
  template <class T>
  [[nodiscard]] std::vector<T> numbers() const;
  /// Only `count` entries along an array's first axis.
  template <class T>
  [[nodiscard]] std::vector<T> numbers(Index first, Index count) const;

 private:
  using Id = std::int64_t;
  class Handle;

  Node(Id id, std::string path);
  [[nodiscard]] Id id() const;
  [[nodiscard]] bool is_attribute() const;
  [[nodiscard]] Handle type() const;
  [[nodiscard]] Handle extent() const;
  [[nodiscard]] Index size() const;
  void read(Id memory_type, void* out, Id memory_space = 0, Id file_space = 0) const;
  /// The result of a call into HDF5, unless it tells of a failure.
  Id checked(Id result) const;

  std::shared_ptr<const Handle> handle_;
  std::string path_;
};

}  // namespace geodesica::cli::hdf5
