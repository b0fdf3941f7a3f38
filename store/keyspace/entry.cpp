#include "store/keyspace/entry.h"

namespace mayfly::store {

std::span<char> Entry::splice(std::size_t offset, std::size_t removed, std::size_t added) {
  const std::size_t size = payload().size();
  if (added > removed) reshape(size + added - removed, size, deadline());
  char* const at = writable_payload().data() + offset;
  if (added != removed) std::memmove(at + added, at + removed, size - offset - removed);
  if (added < removed) reshape(size + added - removed, size + added - removed, deadline());
  return writable_payload().subspan(offset, added);
}

void Entry::set_box(std::unique_ptr<Boxed> box) {
  const void* const pointer = box.release();
  assign(type(), {reinterpret_cast<const char*>(&pointer), sizeof pointer}, deadline());
  record_->set_form(type(), true);
}

std::unique_ptr<Boxed> Entry::take_box() {
  std::unique_ptr<Boxed> taken(box());
  record_->set_form(type(), false);
  return taken;
}

}  // namespace mayfly::store
