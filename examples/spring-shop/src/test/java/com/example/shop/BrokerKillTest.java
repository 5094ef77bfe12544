package com.example.shop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.support.GenericApplicationContext;

/** Runs the shop against a broker process, which is killed while a time-out, a cancel, a series and a retry are under way. */
@EnabledIfSystemProperty(
        named = "tarry.launcher",
        matches = ".+",
        disabledReason = "-Dtarry.launcher must name the tarry command")
class BrokerKillTest {
    private final List<String> mails = new CopyOnWriteArrayList<>();
    private final HttpClient http = HttpClient.newHttpClient();
    private final int port = freePort();
    private final int httpPort = freePort();

    @TempDir
    Path data;

    private Process broker;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void nothingIsLostAndNoCancelIsForgotten(boolean transactional) throws Exception {
        startBroker();
        try (var shop = new SpringApplicationBuilder(Shop.class)
                .initializers((GenericApplicationContext context) -> context.registerBean(
                        "testMailer", Mailer.class, () -> this::mail, bean -> bean.setPrimary(true)))
                .properties(
                        transactional
                                ? new String[] {"spring.kafka.producer.transaction-id-prefix=shop-"}
                                : new String[0])
                .run(
                        "--spring.kafka.bootstrap-servers=127.0.0.1:" + port,
                        "--spring.kafka.consumer.isolation-level=read-committed",
                        "--tarry.retry.delay=20m")) {
            Orders orders = shop.getBean(Orders.class);
            orders.place("broken");
            advance("30m");
            awaitRetry();
            orders.place("unpaid");
            orders.place("paid");
            orders.pay("paid");
            shop.getBean(Digests.class).subscribe("user-77", ZoneOffset.UTC);
            // Without a transaction, the failed record's offset is committed just after its retry. A kill in between
            // repeats the attempt.
            patiently().until(() -> transactional || !call("GET", "/api/groups").contains("\"lag\":1"));

            broker.destroyForcibly().waitFor();
            startBroker();
            advance("2h");
            patiently().until(() -> count("broken was not paid") == 2);
            awaitRetry();
            advance("3d");

            patiently().until(() -> count("gave up on broken") == 1 && count("daily digest for user-77") >= 3);
            assertThat(count("broken was not paid")).isEqualTo(3);
            assertThat(count("unpaid was not paid")).isOne();
            assertThat(count("paid was not paid")).isZero();
            assertThat(mails)
                    .filteredOn(mail -> mail.startsWith("daily"))
                    .doesNotHaveDuplicates()
                    .allMatch(mail -> mail.endsWith("T09:00:00Z"));
        }
    }

    private void mail(String text) {
        mails.add(text);
        if (text.equals("broken was not paid")) {
            throw new IllegalStateException("The mail server is down.");
        }
    }

    private long count(String start) {
        return mails.stream().filter(mail -> mail.startsWith(start)).count();
    }

    private void awaitRetry() {
        patiently()
                .until(() -> call("GET", "/api/delayed/stats?topic=retry.shop.timeouts")
                        .contains("\"pending\":1,"));
    }

    private void startBroker() throws IOException {
        broker = new ProcessBuilder(
                        System.getProperty("tarry.launcher"),
                        "serve",
                        "--test-clock",
                        "--data-dir=" + data,
                        "--port=" + port,
                        "--http-port=" + httpPort)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        patiently()
                .ignoreExceptionsInstanceOf(IOException.class)
                .until(() -> call("GET", "/api/clock").contains("now"));
    }

    @AfterEach
    void killBroker() throws InterruptedException {
        broker.destroyForcibly().waitFor();
    }

    private void advance(String step) throws Exception {
        assertThat(call("POST", "/api/clock/advance?by=" + step)).doesNotContain("error");
    }

    private String call(String method, String path) throws IOException, InterruptedException {
        var request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + httpPort + path))
                .method(method, HttpRequest.BodyPublishers.noBody());
        return http.send(request.build(), HttpResponse.BodyHandlers.ofString()).body();
    }

    private static ConditionFactory patiently() {
        return await().atMost(Duration.ofMinutes(1));
    }

    private static int freePort() {
        try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        } catch (IOException e) {
            throw new IllegalStateException(e);
        }
    }
}
