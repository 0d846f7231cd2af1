AC_INIT([histql], [0.2.0])
AC_CONFIG_SRCDIR([base/arena.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_AWK
AC_PROG_LEX([noyywrap])
AC_PROG_YACC
AM_PROG_AR

AC_ARG_ENABLE([static-program],
	[AS_HELP_STRING([--enable-static-program],
		[link histql statically, without the shared library])])
AM_CONDITIONAL([STATIC_PROGRAM], [test "$enable_static_program" = yes])
PKG_PROG_PKG_CONFIG
AS_IF([test "$enable_static_program" = yes], [
	PKG_CONFIG="$PKG_CONFIG --static"
	enable_shared=no
])
LT_INIT([disable-static])

PKG_CHECK_MODULES([TRACEFS], [libtracefs >= 1.6 libtraceevent >= 1.7])
PKG_CHECK_MODULES([JSON], [json-c >= 0.15])
PKG_CHECK_MODULES([ZLIB], [zlib])
PKG_CHECK_MODULES([ZSTD], [libzstd >= 1.4])
AC_MSG_CHECKING([for uthash >= 2.1])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#include <uthash.h>
#ifndef HASH_NONFATAL_OOM
#error it would exit when memory runs out
#endif
]])], [AC_MSG_RESULT([yes])], [AC_MSG_ERROR([needs uthash >= 2.1 (Debian: uthash-dev)])])
LIBS="-lm $LIBS"
AC_SEARCH_LIBS([pthread_create], [pthread])

# HISTQL_OPTIONAL(name, PREFIX, pkg-config modules, what it is for)
AC_DEFUN([HISTQL_OPTIONAL], [
AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [build without $4])], [], [with_$1=yes])
AS_IF([test "$with_$1" != no], [
	PKG_CHECK_MODULES([$2], [$3], [],
		[AC_MSG_ERROR([needs $3; install it, or do without $4: --without-$1])])
	AC_DEFINE([HAVE_$2], [1], [Define to build with $4.])
])
AM_CONDITIONAL([HAVE_$2], [test "$with_$1" != no])
])
dnl Only tests and the benchmark use it, as a reference. Distributions ship no archive of it.
AC_ARG_WITH([libtracecmd],
	[AS_HELP_STRING([--without-libtracecmd], [leave out the tests that compare with it])])
AS_IF([test "$with_libtracecmd" != no && test "$enable_static_program" != yes],
	[PKG_CHECK_MODULES([TRACECMD], [libtracecmd >= 1.3], [], [:])])
AM_CONDITIONAL([HAVE_TRACECMD], [test -n "$TRACECMD_LIBS"])
HISTQL_OPTIONAL([libbpf], [BPF], [libbpf >= 1.0], [named and typed arguments of probes])
HISTQL_OPTIONAL([libelf], [ELF], [libelf >= 0.170], [probes in programs])
AS_IF([test "$with_libelf" = no], [with_libdw=no], [
	dnl The C++ runtime's demangler, from its archive, so that nothing more is loaded at each start.
	AC_CHECK_LIB([supc++], [__gcclibcxx_demangle_callback], [ELF_LIBS="$ELF_LIBS -lsupc++"],
		[AC_MSG_ERROR([needs libsupc++.a (Debian: g++); or configure --without-libelf])])
])
HISTQL_OPTIONAL([libdw], [DW], [libdw >= 0.170 zlib], [the names of user frames])
HISTQL_OPTIONAL([libedit], [EDIT], [libedit >= 3.1], [line editing in the shell])

AC_ARG_WITH([bash-completion-dir],
	[AS_HELP_STRING([--with-bash-completion-dir=DIR],
		[where the completion goes @<:@DATADIR/bash-completion/completions@:>@])],
	[], [with_bash_completion_dir='${datadir}/bash-completion/completions'])
AC_SUBST([completiondir], [$with_bash_completion_dir])

AC_CONFIG_FILES([Makefile api/histql.pc])
AC_OUTPUT
