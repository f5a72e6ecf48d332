/* A file for a test to write, and its contents as the reader gives them. */
#pragma once

#include "base/buf.h"
#include "suite.h"

extern char scratch_path[];
extern rnt_error scratch_error;

/* Gives each test of `tests` a path of its own, in a directory that must be empty but for it afterwards. */
void scratch_attach(TCase *tests);

#define ASSERT_OK(call) ck_assert_msg((call) == RNT_OK, "%s: %s", #call, scratch_error.message)

rnt_tree *scratch_open(void);
const rnt_ntuple *scratch_ntuple(rnt_tree *tree, const char *name);
void scratch_expect(rnt_tree *tree, const char *path, const void *data, size_t bytes);
