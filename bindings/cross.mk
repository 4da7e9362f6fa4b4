# What the packages for boards share. Zig links them against glibc 2.17, so they run on vendors' old images too.
checkout := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))/..)
CARGO_TARGET_DIR ?= $(checkout)/target
DIST ?= $(checkout)/target/dist
tools = $(checkout)/target/tools/zig
triple = $(or $(TARGET),$(shell rustc --print host-tuple))
# A linker that the caller has set would take Zig's place.
with_tools = env -u "CARGO_TARGET_$(shell echo $(triple) | tr a-z- A-Z_)_LINKER" \
	PATH="$(tools)/bin:$$PATH" CARGO_ZIGBUILD_PYTHON_PATH="$(tools)/bin/python" ZIG_GLOBAL_CACHE_DIR="$(tools)/cache"

# The lock lets two packages be made at once.
$(tools)/.complete: $(checkout)/bindings/cross.mk
	mkdir -p "$(tools)"
	flock "$(tools)" sh -c 'python3 -m venv "$$0" && "$$0/bin/pip" install --quiet --disable-pip-version-check \
		"maturin>=1.9,<2" "cargo-zigbuild==0.24.*" "ziglang==0.17.*"' "$(tools)"
	touch $@
