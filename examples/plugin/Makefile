# For a Batchyard that is built but not installed.
export PKG_CONFIG_PATH := $(PKG_CONFIG_PATH):../../build
CFLAGS = -std=c11 -O2 -Wall -Wextra -pedantic

iban.so: iban.c
	$(CC) $(CFLAGS) -shared -fPIC $$(pkg-config --cflags batchyard) $< -o $@
