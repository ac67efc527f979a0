#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <random>
#include <string>

/// Runs a test in an empty folder of its own.
class InScratchFolder : public testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::create_directory(folder_);
    std::filesystem::current_path(folder_);
  }

  void TearDown() override {
    std::filesystem::current_path(before_);
    std::filesystem::remove_all(folder_);
  }

 private:
  std::filesystem::path before_ = std::filesystem::current_path();
  std::filesystem::path folder_ = testing::TempDir() + "geodesica-" + std::to_string(std::random_device()());
};
