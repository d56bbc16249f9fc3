#include "engine/locked_file.h"

#include <sys/file.h>
#include <sys/stat.h>

namespace brood {

LockedFile::LockedFile(std::filesystem::path path, IfHeld if_held) : path_(std::move(path)) {
  // The last holder may remove or rename the file between these two calls.
  do {
    // NFS grants an exclusive lock only on a file that is open for writing.
    file_.emplace(path_, O_WRONLY | O_CREAT | O_NOFOLLOW);
    checked(::flock(descriptor().number(), if_held == IfHeld::wait ? LOCK_EX : LOCK_EX | LOCK_NB));
  } while (!is_at_path());
}

LockedFile::~LockedFile() {
  if (is_at_path()) ::unlink(path_.c_str());
}

bool LockedFile::is_at_path() const {
  struct stat held {};
  struct stat named {};
  return ::fstat(descriptor().number(), &held) == 0 && ::stat(path_.c_str(), &named) == 0 &&
         held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

}  // namespace brood
