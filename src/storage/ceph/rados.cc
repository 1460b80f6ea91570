#include "storage/ceph/rados.h"

#include <cerrno>
#include <system_error>

#include "storage/ceph/layout/object_class.h"
#include "storage/ceph/librados.h"
#include "storage/ceph/pool.h"
#include "storage/packing.h"

namespace tammar::internal::storage {

Rados::Rados(const StorageSettings& settings)
    : api_(Librados::Get()), location_(settings.location) {
  const std::string& user = settings.user_name;
  const std::string name = user.starts_with("client.") ? user : "client." + user;
  void* cluster = nullptr;
  Check(api_.create2(&cluster, settings.cluster_name.c_str(), name.c_str(), 0), "start a client");
  cluster_ = {cluster, api_.shutdown};
  const std::string& path = settings.config_path;
  Check(api_.conf_read_file(cluster, path.empty() ? nullptr : path.c_str()),
        path.empty() ? "read Ceph's configuration" : Cat("read the configuration '", path, "'"));
  // Ceph's own defaults wait five minutes to connect, and for ever after that.
  for (const char* wait :
       {"client_mount_timeout", "rados_mon_op_timeout", "rados_osd_op_timeout"}) {
    Check(api_.conf_set(cluster, wait, Cat(settings.timeout).c_str()), "set a time limit");
  }
  Check(api_.connect(cluster), Cat("connect as ", name));
  void* pool = nullptr;
  Check(api_.ioctx_create(cluster, location_.c_str() + kCephScheme.size(), &pool), "open the pool");
  pool_ = {pool, api_.ioctx_destroy};
}

void Rados::Check(int64_t code, std::string_view doing) const {
  if (code >= 0) return;
  Fail(Fault::kIo, location_, ": cannot ", doing, ": ",
       std::generic_category().message(static_cast<int>(-code)));
}

int64_t Rados::SizeOf(const std::string& object) const {
  uint64_t size = 0;
  const int code = api_.stat(pool_.get(), object.c_str(), &size, nullptr);
  if (code == -ENOENT) return -1;
  Check(code, "find " + object);
  return static_cast<int64_t>(size);
}

std::vector<Packet> Rados::Read(const std::string& object, const Ranges& ranges) const {
  const std::shared_ptr<void> operation(api_.create_read_op(), api_.release_read_op);
  std::vector<Packet> packets;
  std::vector<size_t> sizes(ranges.size());
  for (size_t i = 0; i < ranges.size(); ++i) {
    const auto [offset, length] = ranges[i];
    Packer room;
    api_.read_op_read(operation.get(), offset, length, room.Extend(length), &sizes[i], nullptr);
    packets.push_back(room.Finish());
  }
  Check(api_.read_op_operate(operation.get(), pool_.get(), object.c_str(), 0), "read " + object);
  for (size_t i = 0; i < ranges.size(); ++i) {
    if (std::cmp_equal(sizes[i], ranges[i].length)) continue;
    Fail(Fault::kData, "the object ", object, " is damaged: it ends too early");
  }
  return packets;
}

void Rados::Write(const std::string& object, std::string_view bytes) const {
  Check(api_.write_full(pool_.get(), object.c_str(), bytes.data(), bytes.size()),
        "write " + object);
}

bool Rados::Remove(const std::string& object) const {
  const int code = api_.remove(pool_.get(), object.c_str());
  return code == 0 || code == -ENOENT;
}

int Rados::Call(const std::string& object, const char* method, std::string_view input,
                std::string& output) const {
  const std::shared_ptr<void> operation(api_.create_read_op(), api_.release_read_op);
  char* reply = nullptr;
  size_t size = 0;
  int own_code = 0;
  api_.read_op_exec(operation.get(), kObjectClass, method, input.data(), input.size(), &reply,
                    &size, &own_code);
  const int code = api_.read_op_operate(operation.get(), pool_.get(), object.c_str(), 0);
  const std::shared_ptr<char> owner(reply, api_.buffer_free);
  output.assign(reply, size);
  return std::min(code, 0);
}

std::map<std::string, std::string> Rados::Entries(const std::string& object,
                                                  const std::string& prefix) const {
  constexpr uint64_t kPage = 256;
  std::map<std::string, std::string> entries;
  for (unsigned char has_more = 1; has_more != 0;) {
    const std::shared_ptr<void> operation(api_.create_read_op(), api_.release_read_op);
    const std::string last = entries.empty() ? "" : prefix + entries.rbegin()->first;
    void* page = nullptr;
    int own_code = 0;
    api_.read_op_omap_get_vals2(operation.get(), last.c_str(), prefix.c_str(), kPage, &page,
                                &has_more, &own_code);
    const std::shared_ptr<void> owner(page, api_.omap_get_end);
    const int code = api_.read_op_operate(operation.get(), pool_.get(), object.c_str(), 0);
    if (code == -ENOENT) break;
    Check(code, "read " + object);
    char* key = nullptr;
    char* value = nullptr;
    size_t size = 0;
    while (true) {
      Check(api_.omap_get_next(page, &key, &value, &size), "read " + object);
      if (key == nullptr) break;
      entries[key + prefix.size()].assign(value, size);
    }
  }
  return entries;
}

bool Rados::RemoveEntry(const std::string& object, const std::string& key) const {
  const std::shared_ptr<void> operation(api_.create_write_op(), api_.release_write_op);
  const char* keys = key.c_str();
  api_.write_op_omap_rm_keys(operation.get(), &keys, 1);
  return api_.write_op_operate(operation.get(), pool_.get(), object.c_str(), nullptr, 0) == 0;
}

bool Rados::Exchange(const std::string& object, const std::vector<KeyChange>& changes) const {
  // A comparison needs an object that exists.
  Write(object, "");
  const std::shared_ptr<void> operation(api_.create_write_op(), api_.release_write_op);
  for (const auto& [key, expected, value] : changes) {
    const char* keys = key.c_str();
    const char* values = value.data();
    const size_t size = value.size();
    api_.write_op_omap_cmp(operation.get(), keys, Librados::kEqual, expected.data(),
                           expected.size(), nullptr);
    if (value.empty()) {
      api_.write_op_omap_rm_keys(operation.get(), &keys, 1);
    } else {
      api_.write_op_omap_set(operation.get(), &keys, &values, &size, 1);
    }
  }
  const int code = api_.write_op_operate(operation.get(), pool_.get(), object.c_str(), nullptr, 0);
  if (code == -ECANCELED) return false;
  Check(code, "write " + object);
  return true;
}

}  // namespace tammar::internal::storage
