package io.tarry.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tarry.it.harness.Build;
import io.tarry.it.harness.ChildProcess;
import io.tarry.it.harness.Http;
import io.tarry.it.harness.Ports;
import io.tarry.it.harness.Tarry;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ConsoleIT {
    @Test
    void chromiumShowsMarkupAsTextAndBinaryAsHex() {
        assumeTrue(
                ChildProcess.start(List.of("sh", "-c", "command -v chromium")).awaitExit() == 0,
                "chromium is not on the PATH");
        var http = new Http(Ports.reserve());
        try (Tarry tarry =
                new Tarry().withOptions("--http-port", "" + http.port()).start()) {
            http.call("POST", "/api/records", """
                    {"topic": "shown", "delay": "1h", "id": "<b>bold</b>", "value": {"hex": "00ff"}}""");

            assertThat(render("http://localhost:" + http.port() + "/"))
                    .contains("Deliveries to come", ">&lt;b&gt;bold&lt;/b&gt;</td>", ">0x00ff</td>", "Deliver now");
        }
    }

    private static String render(String url) {
        Path profile = Build.newFolder("profile");
        var command = new ArrayList<>(List.of(
                "chromium",
                "--headless",
                "--disable-gpu",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--user-data-dir=" + profile,
                "--virtual-time-budget=1500",
                "--dump-dom",
                url));
        if (System.getProperty("user.name").equals("root")) {
            command.add(1, "--no-sandbox"); // Chromium refuses to start as root otherwise.
        }
        try (ChildProcess chromium = ChildProcess.start(command)) {
            return String.join("\n", chromium.awaitSuccess());
        }
    }
}
