slowdiff_test(app . USES app)
