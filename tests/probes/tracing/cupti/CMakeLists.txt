if(TARGET probes_cupti)
  slowdiff_test(probes_cupti . USES probes_cupti)
endif()
