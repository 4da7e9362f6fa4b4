# make install [PREFIX=/usr/local] [DESTDIR=] [TARGET=aarch64-unknown-linux-gnu]
# make firmware TARGET=thumbv7em-none-eabihf       the operators alone, as libclops.a
# make header                                      after a change to src/
PREFIX ?= /usr/local
PROFILE ?= release
CARGO ?= cargo
CARGO_TARGET_DIR ?= ../../target

# It changes only if old programs would break, which no release does.
soname = libclops.so.0
version = $(shell sed -n 's/^version = "\(.*\)"/\1/p' ../../Cargo.toml)
built = $(CARGO_TARGET_DIR)/$(TARGET)/$(PROFILE:dev=debug)
rustc = $(CARGO) rustc --locked $(TARGET:%=--target %)
root = $(DESTDIR)$(PREFIX)

sources := $(shell find src $(addprefix ../../,core kernels driver pipeline Cargo.lock) -type f)

.PHONY: libraries install firmware header

libraries: $(built)/libclops.so

# Cargo runs only after a change, so that `make && sudo make install` needs none as root.
$(built)/libclops.so: $(sources)
	$(rustc) --profile $(PROFILE) --crate-type staticlib,cdylib -- -C link-arg=-Wl,-soname,$(soname)
	touch $@

install: libraries
	install -D -m 644 include/clops.h "$(root)/include/clops.h"
	install -D -m 644 "$(built)/libclops.a" "$(root)/lib/libclops.a"
	install -D -m 755 "$(built)/libclops.so" "$(root)/lib/$(soname)"
	ln -sf $(soname) "$(root)/lib/libclops.so"
	install -d "$(root)/lib/pkgconfig"
	sed 's/@VERSION@/$(version)/' clops.pc.in >"$(root)/lib/pkgconfig/clops.pc"

firmware:
	$(rustc) --profile firmware --no-default-features --crate-type staticlib
	@echo "built $(CARGO_TARGET_DIR)/$(TARGET)/firmware/libclops.a"

header:
	CLOPS_RENEW=1 $(CARGO) test --locked --quiet --test header
