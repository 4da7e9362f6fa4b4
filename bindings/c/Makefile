# make install [PREFIX=/usr/local] [DESTDIR=] [TARGET=aarch64-unknown-linux-gnu]
# make archive [TARGET=aarch64-unknown-linux-gnu]   the command and the library, in target/dist
# make firmware TARGET=thumbv7em-none-eabihf       the operators alone, as libclops.a
# make header                                      after a change to src/
PREFIX ?= /usr/local
PROFILE ?= release
CARGO ?= cargo
.DEFAULT_GOAL = libraries
include ../cross.mk

# It changes only if old programs would no longer link, or their structs no longer fit.
soname = libclops.so.0
version = $(shell sed -n 's/^version = "\(.*\)"/\1/p' ../../Cargo.toml)
built = $(CARGO_TARGET_DIR)/$(TARGET)/$(PROFILE:dev=debug)
rustc = $(CARGO) rustc --locked $(TARGET:%=--target %)
root = $(DESTDIR)$(PREFIX)

sources := $(shell find src $(addprefix ../../,core kernels driver pipeline Cargo.lock) -type f)

.PHONY: libraries install archive firmware header

libraries: $(built)/libclops.so

# Cargo runs only after a change, so that `make && sudo make install` needs none as root.
$(built)/libclops.so: $(sources)
	$(rustc) --profile $(PROFILE) --crate-type staticlib,cdylib -- -C link-arg=-Wl,-soname,$(soname)
	touch $@

define install_libraries
install -D -m 644 include/clops.h "$(1)/include/clops.h"
install -D -m 644 "$(built)/libclops.a" "$(1)/lib/libclops.a"
install -D -m 755 "$(built)/libclops.so" "$(1)/lib/$(soname)"
ln -sf $(soname) "$(1)/lib/libclops.so"
install -D -m 644 -t "$(1)/share/doc/clops" ../../LICENSE ../../NOTICE
install -d "$(1)/lib/pkgconfig"
sed 's/@VERSION@/$(version)/' clops.pc.in >"$(1)/lib/pkgconfig/clops.pc"
endef

install: libraries
	$(call install_libraries,$(root))

# It builds in a folder of its own, as its linker differs.
archive: name = clops-$(version)-$(triple)
archive: built = $(CARGO_TARGET_DIR)/zig/$(triple)/$(PROFILE:dev=debug)
archive: zig = $(with_tools) cargo-zigbuild rustc --locked --profile $(PROFILE) --target $(triple).2.17 --target-dir "$(CARGO_TARGET_DIR)/zig"
archive: $(tools)/.complete
	$(zig) --crate-type staticlib,cdylib -- -C link-arg=-Wl,-soname,$(soname) -C strip=symbols
	$(zig) --package clops-cli --bin clops -- -C strip=symbols
	rm -rf "$(built)/$(name)"
	$(call install_libraries,$(built)/$(name))
	install -D "$(built)/clops" "$(built)/$(name)/bin/clops"
	install -D -m 644 -t "$(built)/$(name)/share/doc/clops/examples" examples/*
	mkdir -p "$(DIST)"
	tar --create --gzip --owner=0 --group=0 --file "$(DIST)/$(name).tar.gz" --directory "$(built)" $(name)

firmware:
	$(rustc) --profile firmware --no-default-features --crate-type staticlib
	@echo "built $(CARGO_TARGET_DIR)/$(TARGET)/firmware/libclops.a"

header:
	CLOPS_RENEW=1 $(CARGO) test --locked --quiet --test header
