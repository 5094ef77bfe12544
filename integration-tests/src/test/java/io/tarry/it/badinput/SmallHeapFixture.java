package io.tarry.it.badinput;

import static io.tarry.it.harness.Requests.atOffset;
import static io.tarry.it.harness.Requests.fetch;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.it.harness.Clients;
import io.tarry.it.harness.FetchResponses;
import io.tarry.it.harness.Tarry;
import io.tarry.it.harness.TestTopic;
import io.tarry.it.harness.Wire;
import io.tarry.it.harness.WireBatch;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;

/** Gives each test an empty topic, and afterwards checks that it is still empty and that the broker still serves. */
abstract class SmallHeapFixture {
    static final int HEAP_BYTES = 128 << 20;

    static Tarry tarry;

    @AutoClose
    final Clients clients = new Clients(tarry);
    /**
     * A connection that is opened before the bad input is sent. It must survive, because only the sender's connection
     * may be closed.
     */
    @AutoClose
    final Wire bystander = new Wire(tarry);

    final TestTopic topic = clients.newTopic(1);

    @BeforeAll
    static void startTarry() {
        tarry = new Tarry().withJvmOptions("-Xmx" + HEAP_BYTES + " -XX:+ExitOnOutOfMemoryError");
        tarry.start();
    }

    @AfterAll
    static void stopTarry() {
        tarry.close();
    }

    @AfterEach
    void nothingWasStoredAndTheBrokerStillServes() {
        assertThat(bystander.append(topic, WireBatch.of("good")))
                .as("offset of the first good record")
                .isZero();
        try (var newcomer = new Wire(tarry)) {
            assertThat(FetchResponses.values(newcomer.fetch(fetch(topic, atOffset(0, 0)))))
                    .containsExactly("good");
        }
        // Running out of direct memory does not end the JVM.
        assertThat(tarry.process().stderr()).noneMatch(line -> line.contains("MemoryError"));
    }
}
