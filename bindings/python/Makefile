# make wheel [TARGET=aarch64-unknown-linux-gnu]      an optimised wheel, in target/dist
.DEFAULT_GOAL = wheel
.PHONY: wheel
include ../cross.mk

# Ubuntu 20.04's pip knows no later tag.
wheel: $(tools)/.complete
	$(with_tools) maturin build --locked --zig --target $(triple) --compatibility manylinux2014 --out "$(DIST)"
