mayfly_suite(bench mayfly_bench)
