package io.tarry.bench.client;

import io.tarry.bench.server.BrokerProcess;
import io.tarry.bench.server.TlsListener;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs kcat against a broker's TLS listener, with all its other settings at their defaults. */
public record Kcat(BrokerProcess server, BenchTopic topic) {
    /** Produces each line of a file as a record. */
    public void produce(Path lines) throws IOException, InterruptedException {
        awaitSuccess(start("-P", "-l", lines.toString()));
    }

    /** Reads the whole topic, and returns how many records it has. */
    public long consume() throws IOException, InterruptedException {
        Process kcat = start("-C", "-o", "beginning", "-e", "-q", "-f", ".");
        long records = kcat.getInputStream().transferTo(OutputStream.nullOutputStream());
        awaitSuccess(kcat);
        return records;
    }

    private Process start(String... arguments) throws IOException {
        TlsListener tls = server.tlsListener();
        var command = new ArrayList<>(List.of(
                "kcat",
                "-b",
                "127.0.0.1:" + tls.port(),
                "-t",
                topic.name(),
                "-X",
                "security.protocol=SSL",
                "-X",
                "ssl.ca.location=" + tls.certificate()));
        command.addAll(List.of(arguments));
        return new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    private static void awaitSuccess(Process kcat) throws IOException, InterruptedException {
        if (kcat.waitFor() != 0) {
            throw new IOException("kcat failed, for the reason that it has printed");
        }
    }
}
