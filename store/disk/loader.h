#pragma once

#include <string>

namespace mayfly::store {

class Workspace;

/// Fills an empty store from files, a slice at a time.
class Loader {
 public:
  virtual ~Loader() = default;

  /// Does a millisecond or so of work in a workspace that holds every partition and is replaying.
  /// Returns true when all is loaded. Throws std::runtime_error with a message for the user.
  virtual bool load_some(Workspace& workspace) = 0;

  /// From 0 to 1.
  virtual double progress() const = 0;
  /// What was loaded, for the log.
  virtual std::string summary() const = 0;
};

}  // namespace mayfly::store
