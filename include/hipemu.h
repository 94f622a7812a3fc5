/* Shows hipemu's memory check how a program has cut up an allocation. Copy this file into your project.
 * Without hipemu each call is a test of one pointer. It needs no library, and is C as well as C++.
 * SPDX-License-Identifier: MIT OR Apache-2.0 */
#ifndef HIPEMU_H
#define HIPEMU_H

#include <dlfcn.h>
#include <stddef.h>

static int (*hipemu_on_allocated)(const void*, size_t);
static int (*hipemu_on_freed)(const void*);

__attribute__((constructor)) static void hipemu_connect(void) {
  *(void**)&hipemu_on_allocated = dlsym(/* RTLD_DEFAULT */ NULL, "hipemuPieceAllocated");
  *(void**)&hipemu_on_freed = dlsym(NULL, "hipemuPieceFreed");
  dlerror();
}

/* From the first of these calls on, kernels that are launched may touch only the pieces of that allocation. */
static inline void hipemu_piece_allocated(const void* start, size_t bytes) {
  if (hipemu_on_allocated) hipemu_on_allocated(start, bytes);
}

/* Kernels that have been launched already may go on using the piece. */
static inline void hipemu_piece_freed(const void* start) {
  if (hipemu_on_freed) hipemu_on_freed(start);
}

#endif
