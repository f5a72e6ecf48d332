# The benchmark's own programs. Usage: make -f Makefile -C OUTPUT_DIR RNT_ROOT_PREFIX=DIR
here := $(dir $(lastword $(MAKEFILE_LIST)))
root := $(RNT_ROOT_PREFIX)

all: events shapes rootread rootwrite reader ceiling delay
reader rootread: $(here)programs/sums.h
ceiling: libraries = $(shell pkg-config --cflags --libs fuse3)

%: $(here)programs/%.c
	$(CC) -O3 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Wall -Wextra -Wconversion -Wshadow -pthread $< -o $@ $(libraries)

%: $(here)peers/%.cxx
	$(wildcard $(root)/bin/*-conda-linux-gnu-c++) -O3 -std=c++20 -I$(root)/include $< -o $@ \
	  -L$(root)/lib -Wl,-rpath,$(root)/lib -lCore -lRIO -lImt -lROOTVecOps -lROOTNTuple -pthread
