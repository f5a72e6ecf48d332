rnt_add_pytest(root test_root.py ROOT SLOW TIMEOUT 1800)
rnt_add_pytest(uproot test_uproot.py CLIENTS SLOW)
rnt_add_pytest(large test_large.py ROOT SLOW TIMEOUT 1800)
