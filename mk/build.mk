# Compiles the sources in three flavours: release (build/), sanitized (build/asan/) and fuzzing (build/fuzz/).
# Everything but cli/ goes in an archive, from which the program and the tests take what they need.

find_files = $(sort $(if $(wildcard $1),$(shell find $(wildcard $1) -type f $2)))
find_sources = $(call find_files,$1,\( -name '*.c' -o -name '*.cpp' \))
objects = $(patsubst %,$1/obj/%.o,$(basename $2))

CLI_SOURCES := $(call find_sources,cli)
LIBRARY_SOURCES := $(call find_sources,common coordinator worker) build/embedded.c
EMBEDDED_FILES := $(call find_files,coordinator/console schemas)

ifeq ($(origin CC),default)
CC := gcc
endif
ifeq ($(origin AR),default)
AR := gcc-ar
endif
CCACHE := $(shell command -v ccache)

# pkg-config is asked once, on first use: by then setup-build has installed the packages.
PACKAGES := glib-2.0 gio-2.0 jansson rdkafka libpq avro-c libmicrohttpd libcurl openssl libzstd snappy zlib
INCLUDES = $(eval INCLUDES := $(patsubst -I%,-isystem %,$(filter-out -I/usr/include,\
    $(shell pkg-config --cflags-only-I $(PACKAGES)) $(addprefix -I,$(wildcard /usr/include/dragonbox-*)))))$(INCLUDES)
LIBRARIES = $(eval LIBRARIES := $(shell pkg-config --libs $(PACKAGES)) -lsimdjson -lm)$(LIBRARIES)

C_STANDARD := -std=c17
CXX_STANDARD := -std=c++17
SOURCE_FLAGS = -D_GNU_SOURCE -I. $(INCLUDES) -pthread -Wall -Wextra $(CPPFLAGS)
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

# Joining neighbouring fields into one wide load stalls it behind the narrow stores that have just written them.
RELEASE_FLAGS := -O2 -fno-tree-slp-vectorize -g -Werror $(if $(QUICK),,-flto=auto)
ASAN_FLAGS := $(SANITIZE) -Werror
FUZZ_FLAGS := $(SANITIZE) -fsanitize=fuzzer-no-link

# Nothing calls mimalloc by name, so --as-needed would drop it.
MIMALLOC := -Wl,--no-as-needed -lmimalloc

# $(call link,compiler and flags,more libraries)
define link
@echo "  LINK  $@"
@mkdir -p $(@D)
@$1 $(LDFLAGS) -pthread -o $@ $(filter %.o %.a,$^) $2 -Wl,--as-needed $(LIBRARIES)
endef

define archive
@mkdir -p $(@D) && rm -f $@ && $(AR) qcsT $@ $(filter %.o,$^)
endef

# $(call record,text) rewrites the target only when the text differs, so that a changed flag or list rebuilds.
define record
@mkdir -p $(@D) && echo '$1' | cmp -s - $@ || echo '$1' > $@
endef

# $(call flavour,folder,C compiler,C++ compiler,flags)
define flavour
$1/flags: FORCE | setup-build
	$$(call record,$2 $3 $4 $$(SOURCE_FLAGS) $$(CFLAGS) $$(CXXFLAGS))

$1/obj/%.o: %.c $1/flags
	@echo "  CC    $$@"
	@mkdir -p $$(@D)
	@$(CCACHE) $2 $(C_STANDARD) $$(SOURCE_FLAGS) $4 $$(CFLAGS) -MMD -MP -c $$< -o $$@

$1/obj/%.o: %.cpp $1/flags
	@echo "  CXX   $$@"
	@mkdir -p $$(@D)
	@$(CCACHE) $3 $(CXX_STANDARD) $$(SOURCE_FLAGS) $4 $$(CXXFLAGS) -MMD -MP -c $$< -o $$@

$1/libtagloom.a: $(call objects,$1,$(LIBRARY_SOURCES)) build/sources.list
	$$(archive)

-include $(wildcard $(patsubst %.o,%.d,$(call objects,$1,$(ALL_SOURCES))))
endef

ALL_SOURCES := $(CLI_SOURCES) $(LIBRARY_SOURCES) $(call find_sources,tests)
$(eval $(call flavour,build,$(CC),$(CXX),$(RELEASE_FLAGS)))
$(eval $(call flavour,build/asan,$(CC),$(CXX),$(ASAN_FLAGS)))
$(eval $(call flavour,build/fuzz,clang,clang++,$(FUZZ_FLAGS)))

build/sources.list: FORCE
	$(call record,$(ALL_SOURCES))

build/embedded.list: FORCE
	$(call record,$(EMBEDDED_FILES))

build/embedded.c: mk/embed.sh build/embedded.list $(EMBEDDED_FILES)
	@mk/embed.sh $(EMBEDDED_FILES) > $@

build/tagloom: $(call objects,build,$(CLI_SOURCES)) build/libtagloom.a
	$(call link,$(CXX) $(RELEASE_FLAGS),$(MIMALLOC))

build/asan/tagloom: $(call objects,build/asan,$(CLI_SOURCES)) build/asan/libtagloom.a
	$(call link,$(CXX) $(ASAN_FLAGS))
