# One non-recursive build. Each folder lists its own files in its files.am.
ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DHASH_NONFATAL_OOM=1 -include config.h \
	$(TRACEFS_CFLAGS) $(TRACECMD_CFLAGS) $(BPF_CFLAGS) $(ELF_CFLAGS) $(DW_CFLAGS) $(EDIT_CFLAGS) \
	$(ZLIB_CFLAGS) $(ZSTD_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wswitch-enum -fPIC -fno-semantic-interposition

# All below the interface, with its symbols visible, for the library and the tests to link.
# It is a plain archive, because libtool takes longer over each file than the compiler does.
noinst_LIBRARIES = libcore.a
libcore_a_SOURCES =
# Files in different folders share their names, so none may replace another.
ARFLAGS = cq
core = libcore.a $(core_libs)
core_libs = $(TRACEFS_LIBS) $(JSON_LIBS) $(BPF_LIBS) $(DW_LIBS) $(ELF_LIBS) \
	$(ZLIB_LIBS) $(ZSTD_LIBS)

BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = CHANGELOG.md LICENSE
check_PROGRAMS =
TESTS =
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
AM_TESTS_ENVIRONMENT = export HISTQL_SOURCE='$(abs_top_srcdir)' HISTQL_BUILD='$(abs_top_builddir)';

include base/files.am
include lexer/files.am
include parser/files.am
include catalog/files.am
include source/files.am
include planner/files.am
include binder/files.am
include codegen/files.am
include readplan/files.am
include sqlhist/files.am
include executor/files.am
include runtime/files.am
include api/files.am
include output/files.am
include cli/files.am
include tests/files.am
include tests/sql/files.am
include tests/sqlite/files.am
include tests/source/files.am
include tests/readers/files.am
include tests/probes/files.am
include tests/profile/files.am
include tests/graphs/files.am
include tests/executor/files.am
include tests/runtime/files.am
include tests/views/files.am
include tests/cli/files.am
include tests/examples/files.am
include tests/manual/files.am
include tests/tasks/files.am
include tests/codegen/files.am
include bench/files.am
