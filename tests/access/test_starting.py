import signal

from premises import OK, Premises, await_that


class Starting(Premises):
    def test_a_hangup_does_not_end_the_server(self):
        server = self.start()
        server.send_signal(signal.SIGHUP)
        self.assertEqual(self.connect().run("SET", "key", 1), OK)
        self.stop(server)

    def test_an_empty_flag_does_not_take_the_password_away(self):
        for flag in "--requirepass", "--requirepass-file":
            self.assertIn(f"{flag} is empty", self.refusal(flag, ""))

    def test_a_mistyped_password_flag_is_not_repeated(self):
        for words in ["--maxclients", 10, "requirepass=hunter"], ["--requirepasshunter"]:
            self.assertNotIn("hunter", self.refusal(*words))

    def test_check_refuses_settings_that_could_not_start(self):
        self.assertIn("protected-mode", self.refusal("--check", "--bind", "0.0.0.0"))
        missing = self.path("missing.crt")
        self.assertIn(missing, self.refusal("--check", "--tls-port", self.tls_port,
                                            "--tls-cert-file", missing, "--tls-key-file", missing))

    def test_the_cli_connects_to_end_a_busy_script(self):
        self.start("--caf-port", self.caf_port, "--lua-time-limit", 10)
        self.connect().socket.sendall(b'EVAL "while true do end" 0\r\n')
        await_that(lambda: self.cli("SCRIPT", "KILL").returncode == 0)
        self.assertEqual(self.connect().run("SET", "key", 1), OK)
