cmake_minimum_required(VERSION 3.21)
project(bfd C)
add_compile_options(-O2)

# In place of the configure script, for x86-64 GNU/Linux.
foreach(name DECL_ASPRINTF DECL_BASENAME DECL_FFS DECL_STPCPY DECL_STRNLEN DECL_VASPRINTF FCNTL
    FCNTL_H FDOPEN FILENO FSEEKO FTELLO GETGID GETPAGESIZE GETRLIMIT GETUID HIDDEN INTTYPES_H STDINT_H
    SYSCONF SYS_FILE_H SYS_PARAM_H SYS_RESOURCE_H SYS_STAT_H SYS_TYPES_H UNISTD_H)
  string(APPEND config "#define HAVE_${name} 1\n")
endforeach()
file(CONFIGURE OUTPUT config.h CONTENT "${config}#define _GNU_SOURCE 1
#define PACKAGE \"bfd\"\n#define DEBUGDIR \"/usr/lib/debug\"\n#define TLS _Thread_local\n")
set(supports_plugins 0)
set(wordsize 64)
set(bfd_default_target_size 64)
set(bfd_file_ptr int64_t)
set(bfd_ufile_ptr uint64_t)
set(bfd_version 240000000)
set(bfd_version_package [[""]])
set(bfd_version_string [["2.40"]])
set(report_bugs_to [[""]])
configure_file(bfd/bfd-in2.h bfd.h @ONLY)
configure_file(bfd/version.h bfdver.h @ONLY)

set(core archive archive64 bfd bfdio cache compress corefile format hash init libbfd linker merge
  opncls reloc section simple stab-syms stabs syms binary ihex srec tekhex verilog)
set(elf elf-attrs elf-eh-frame elf-ifunc elf-properties elf-strtab elf-vxworks elf64 dwarf1)
foreach(target core elf)
  list(TRANSFORM ${target} REPLACE ".+" "bfd/\\0.c")
  add_library(${target} STATIC ${${target}})
  target_include_directories(${target} PRIVATE ${CMAKE_BINARY_DIR} bfd include)
endforeach()
