rnt_add_preload(aborted_read)
foreach(name contents schema selection reads utilities metrics startup refusals shutdown damage permissions chains
             folders changes log contradictions resources)
  rnt_add_pytest(${name} test_${name}.py)
endforeach()
rnt_add_pytest(corpus test_corpus.py SLOW)
rnt_add_pytest(scale test_scale.py SLOW)
rnt_add_pytest(limits test_limits.py SLOW)
rnt_add_pytest(large test_large.py ROOT SLOW TIMEOUT 1800)
