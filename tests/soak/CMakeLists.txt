rnt_add_pytest(soak test_soak.py TIMEOUT 1800 ARGS -s)
