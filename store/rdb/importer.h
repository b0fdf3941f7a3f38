#pragma once

#include <array>

#include "store/disk/loader.h"
#include "store/rdb/collections.h"

namespace mayfly::store::rdb {

/// Loads a dump of Redis or Valkey. What it has loaded is sound only once it has finished, because
/// the checksum comes last.
class Importer final : public Loader {
 public:
  /// `path` is for messages.
  Importer(std::shared_ptr<File> file, std::string path)
      : path_(std::move(path)), input_(std::move(file)), collection_(input_) {}

  bool load_some(Workspace& workspace) override;
  double progress() const override;
  std::string summary() const override;
  /// What the dump held besides data and Mayfly has no use for, as lines for the log.
  std::vector<std::string> omissions() const;

 private:
  enum class Stage : std::uint8_t { header, record, collection, done };

  void read_header();
  void read_record(Workspace& workspace);
  void select_database();
  void reserve_keys(Workspace& workspace);
  void pass_over_functions();
  void read_end();

  void read_key(Workspace& workspace, std::uint8_t code);
  void read_collection_piece(Workspace& workspace);
  void count_key(const Entry& entry, Instant now);
  void leave_key();

  [[noreturn]] void refuse_module(std::string_view what);
  [[noreturn]] void refuse_type(std::uint8_t code);
  [[noreturn]] void report(std::string_view verdict, std::string_view cause) const;

  std::string path_;
  Input input_;
  CollectionReader collection_;
  Stage stage_ = Stage::header;
  Dialect dialect_ = Dialect::redis;
  /// Where the record or piece that is being read starts.
  std::uint64_t start_ = 0;
  /// Members and keys so far in this slice.
  std::uint64_t work_ = 0;

  Db db_{};
  Instant deadline_ = never;
  /// Set from a key's name to the end of its value.
  std::optional<std::string_view> key_;
  resp::Buffer key_room_;
  resp::Buffer room_;
  std::uint64_t reserved_ = 0;

  std::array<std::uint64_t, static_cast<std::size_t>(Type::stream) + 1> keys_of_type_{};
  std::uint64_t with_deadline_ = 0;
  std::uint64_t already_due_ = 0;
  std::uint64_t libraries_ = 0;
  std::string first_library_;
};

}  // namespace mayfly::store::rdb
