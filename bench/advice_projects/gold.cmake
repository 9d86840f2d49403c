cmake_minimum_required(VERSION 3.21)
project(gold CXX)
add_compile_options(-O1)

# In place of the configure script, for x86-64 GNU/Linux.
foreach(name BYTESWAP_H DECL_ASPRINTF DECL_BASENAME DECL_BSWAP_16 DECL_BSWAP_32 DECL_BSWAP_64
    DECL_FFS DECL_MEMMEM DECL_SNPRINTF DECL_STRNDUP DECL_STRVERSCMP DECL_VASPRINTF DECL_VSNPRINTF
    FFSLL FTRUNCATE INTTYPES_H MMAP MREMAP PREAD READV STAT_ST_MTIM STDINT_H SYSCONF SYS_MMAN_H
    TARGET_64_LITTLE TEMPLATE_ATTRIBUTES TIMES UNISTD_H UNORDERED_MAP UNORDERED_SET)
  string(APPEND config "#define HAVE_${name} 1\n")
endforeach()
file(CONFIGURE OUTPUT config.h CONTENT "${config}#define DEFAULT_HASH_STYLE \"gnu\"
#define DEFAULT_LD_Z_RELRO 1\n")

set(sources attributes binary common compressed_output copy-relocs cref defstd descriptors dirsearch
  errors expression fileread gc gold-threads int_encoding mapfile merge nacl readsyms
  reduced_debug_output target target-select timer workqueue)
list(TRANSFORM sources REPLACE ".+" "gold/\\0.cc")
add_library(gold STATIC ${sources})
target_include_directories(gold PRIVATE ${CMAKE_BINARY_DIR} gold elfcpp include)
