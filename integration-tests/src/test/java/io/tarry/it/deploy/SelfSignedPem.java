package io.tarry.it.deploy;

import io.tarry.it.harness.ChildProcess;
import io.tarry.it.harness.Programs;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Makes a PEM file with a private key and its certificate, which is for the addresses 127.0.0.10 to 127.0.0.12. */
final class SelfSignedPem {
    private SelfSignedPem() {}

    static Path write(Path file) {
        var command = new ArrayList<>(List.of(
                Programs.require("openssl").toString(), "req", "-keyout", file.toString(), "-out", file.toString()));
        command.addAll(List.of(
                "-x509 -newkey rsa:2048 -nodes -subj /CN=tarry -addext subjectAltName=IP:127.0.0.10,IP:127.0.0.11,IP:127.0.0.12"
                        .split(" ")));
        ChildProcess.start(command).awaitSuccess();
        return file;
    }
}
