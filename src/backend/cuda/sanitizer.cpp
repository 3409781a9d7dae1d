// SPDX-License-Identifier: Apache-2.0
// Describes loans to compute-sanitizer, which otherwise sees whole blocks only.

#include "pool/sanitizer.hpp"

#include <cstdlib>
#include <map>
#include <mutex>
#include <string_view>

#include <stiva/detail/backend/device.hpp>
#include <stiva/detail/support/text.hpp>

#include "support/immortal.hpp"

// Older toolkits do not ship NVTX's memory API.
#if __has_include(<nvtx3/nvToolsExtMem.h>)
#include <nvtx3/nvToolsExtMem.h>
#define STIVA_HAS_NVTX_MEMORY
#endif

namespace stiva::detail::backend {

#ifdef STIVA_HAS_NVTX_MEMORY
namespace {

/// A block is a heap in NVTX's terms, and a loan a region. compute-sanitizer reports any access to a heap
/// outside its regions.
class ComputeSanitizer final : public pool::Sanitizer {
 public:
  void describe_block(void* block, std::size_t bytes) override {
    const nvtxMemVirtualRangeDesc_t range{bytes, block};
    auto heap = describe<nvtxMemHeapDesc_t>();
    heap.usage = NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR;
    heap.type = NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
    heap.typeSpecificDescSize = sizeof(range);
    heap.typeSpecificDesc = &range;
    const std::lock_guard lock(mutex_);
    if (domain_ == nullptr) domain_ = nvtxDomainCreateA("stiva");
    heaps_[block] = nvtxMemHeapRegister(domain_, &heap);
  }

  void forget_block(void* block) override {
    const std::lock_guard lock(mutex_);
    nvtxMemHeapUnregister(domain_, heaps_.extract(block).mapped());
  }

  void describe_loan(void* block, void* data, std::size_t bytes, std::string_view label) override {
    const std::lock_guard lock(mutex_);
    const nvtxMemVirtualRangeDesc_t range{bytes, data};
    auto regions = describe<nvtxMemRegionsRegisterBatch_t>();
    regions.regionType = NVTX_MEM_TYPE_VIRTUAL_ADDRESS;
    regions.heap = heaps_.at(block);
    regions.regionCount = 1;
    regions.regionDescElementSize = sizeof(range);
    regions.regionDescElements = &range;
    nvtxMemRegionsRegister(domain_, &regions);

    const std::string text = detail::printable(label);
    nvtxMemRegionNameDesc_t name{};
    name.regionRefType = NVTX_MEM_REGION_REF_TYPE_POINTER;
    name.nameType = NVTX_MESSAGE_TYPE_ASCII;
    name.region.pointer = data;
    name.name.ascii = text.c_str();
    auto names = describe<nvtxMemRegionsNameBatch_t>();
    names.regionCount = 1;
    names.regionElementSize = sizeof(name);
    names.regionElements = &name;
    nvtxMemRegionsName(domain_, &names);
  }

  void forget_loan(void* data) override {
    const std::lock_guard lock(mutex_);
    const nvtxMemRegionRef_t region{data};
    auto regions = describe<nvtxMemRegionsUnregisterBatch_t>();
    regions.refType = NVTX_MEM_REGION_REF_TYPE_POINTER;
    regions.refCount = 1;
    regions.refElementSize = sizeof(region);
    regions.refElements = &region;
    nvtxMemRegionsUnregister(domain_, &regions);
  }

 private:
  template <class Description>
  static Description describe() {
    Description description{};
    description.extCompatID = NVTX_EXT_COMPATID_MEM;
    description.structSize = sizeof(Description);
    return description;
  }

  std::mutex mutex_;
  nvtxDomainHandle_t domain_ = nullptr;
  std::map<void*, nvtxMemHeapHandle_t> heaps_;
};

}  // namespace
#endif

pool::Sanitizer* sanitizer() {
#ifdef STIVA_HAS_NVTX_MEMORY
  // Every tool that reads NVTX names its library in this variable, Nsight's profilers too.
  const char* const path = std::getenv("NVTX_INJECTION64_PATH");
  const std::string_view library = path != nullptr ? path : "";
  static Immortal<ComputeSanitizer> attached;
  if (library.substr(library.rfind('/') + 1).starts_with("libsanitizer")) return &*attached;
#endif
  return nullptr;
}

}  // namespace stiva::detail::backend
