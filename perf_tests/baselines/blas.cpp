// SPDX-License-Identifier: Apache-2.0
#include "blas.hpp"

#if defined(KOKKOS_ENABLE_CUDA)
#include <memory>

#include <cublas_v2.h>
#include <cusparse.h>

#include "cuda.hpp"

namespace stiva::perf {
namespace {

std::shared_ptr<cublasContext> open_cublas() {
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS);
  check(cublasSetStream(handle, Kokkos::Cuda().cuda_stream()) == CUBLAS_STATUS_SUCCESS);
  return {handle, cublasDestroy};
}

}  // namespace

std::function<double()> cublas_dot(const Vector& x, const Vector& y) {
  return [=, handle = open_cublas()] {
    double dot = 0;
    check(cublasDdot(handle.get(), static_cast<int>(x.size()), x.data(), 1, y.data(), 1, &dot) ==
          CUBLAS_STATUS_SUCCESS);
    return dot;
  };
}

std::function<double()> cublas_norm2(const Vector& x) {
  return [=, handle = open_cublas()] {
    double norm = 0;
    check(cublasDnrm2(handle.get(), static_cast<int>(x.size()), x.data(), 1, &norm) == CUBLAS_STATUS_SUCCESS);
    return norm;
  };
}

std::function<void()> cublas_dots(const Vector& a, const Vector& x, const Kokkos::View<double*>& out) {
  return [=, handle = open_cublas(), exec = Kokkos::Cuda()] {
    const double one = 1, zero = 0;
    check(cublasDgemv(handle.get(), CUBLAS_OP_T, x.extent_int(0), out.extent_int(0), &one, a.data(),
                      x.extent_int(0), x.data(), 1, &zero, out.data(), 1) == CUBLAS_STATUS_SUCCESS);
    exec.fence();
  };
}

/// At its best: its storage is made, and the matrix is analysed, once.
std::function<void()> cusparse_product(const Kokkos::View<int*>& offsets, const Kokkos::View<int*>& columns,
                                       const Vector& a, const Vector& x, const Kokkos::View<double*>& y) {
  struct Handles {
    cusparseHandle_t library = nullptr;
    cusparseConstSpMatDescr_t a = nullptr;
    cusparseConstDnVecDescr_t x = nullptr;
    cusparseDnVecDescr_t y = nullptr;

    ~Handles() {
      cusparseDestroyDnVec(y);
      cusparseDestroyDnVec(x);
      cusparseDestroySpMat(a);
      cusparseDestroy(library);
    }
  };
  const auto succeed = [](cusparseStatus_t status) { check(status == CUSPARSE_STATUS_SUCCESS); };
  const auto own = std::make_shared<Handles>();
  const int rows = y.extent_int(0);
  succeed(cusparseCreate(&own->library));
  succeed(cusparseSetStream(own->library, Kokkos::Cuda().cuda_stream()));
  succeed(cusparseCreateConstCsr(&own->a, rows, rows, a.extent_int(0), offsets.data(), columns.data(),
                                 a.data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                                 CUDA_R_64F));
  succeed(cusparseCreateConstDnVec(&own->x, rows, x.data(), CUDA_R_64F));
  succeed(cusparseCreateDnVec(&own->y, rows, y.data(), CUDA_R_64F));
  const auto call = [=](auto function, auto* last) {
    const double one = 1, zero = 0;
    succeed(function(own->library, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, own->a, own->x, &zero, own->y,
                     CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT, last));
  };
  std::size_t bytes = 0;
  call(cusparseSpMV_bufferSize, &bytes);
  const Kokkos::View<char*> storage("storage", bytes);
#if CUSPARSE_VERSION >= 12300
  call(cusparseSpMV_preprocess, storage.data());
#endif
  return [=, exec = Kokkos::Cuda()] {
    call(cusparseSpMV, storage.data());
    exec.fence();
  };
}

}  // namespace stiva::perf

#elif defined(STIVA_PERF_HAS_KOKKOS_KERNELS)
#include <KokkosBlas1_dot.hpp>
#include <KokkosBlas1_nrm1.hpp>
#include <KokkosBlas1_nrm2.hpp>
#include <KokkosBlas1_nrminf.hpp>

namespace stiva::perf {

std::function<double()> kernels_dot(const Vector& x, const Vector& y) {
  return [=] { return KokkosBlas::dot(x, y); };
}
std::function<double()> kernels_norm1(const Vector& x) {
  return [=] { return KokkosBlas::nrm1(x); };
}
std::function<double()> kernels_norm2(const Vector& x) {
  return [=] { return KokkosBlas::nrm2(x); };
}
std::function<double()> kernels_norm_inf(const Vector& x) {
  return [=] { return KokkosBlas::nrminf(x); };
}

}  // namespace stiva::perf
#endif
