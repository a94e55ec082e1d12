// A target without an operating system has no OpenMP, so its code uses one thread.

// RUN: tosa-compile %s --emit=llvm --target=aarch64-dotprod --threads=2 | grep GOMP_parallel
// RUN: tosa-compile %s --emit=llvm --target=cortex-m55 --threads=2 2>&1 | FileCheck %s --implicit-check-not=GOMP
// CHECK: warning: --threads has no effect: 'thumb{{.*}}' has no system

// With this machine's code in its place, the flag holds.
// RUN: tosa-compile %s --emit=llvm --target=cortex-m55 --threads=2 --runnable | grep GOMP_parallel

!t = tensor<512x512xf32>
func.func @main(%x: !t) -> !t {
  %y = tosa.tanh %x : (!t) -> !t
  return %y : !t
}
