mayfly_suite(soak-checks mayfly_soak_checks)
