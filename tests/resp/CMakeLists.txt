mayfly_suite(resp mayfly_resp)
