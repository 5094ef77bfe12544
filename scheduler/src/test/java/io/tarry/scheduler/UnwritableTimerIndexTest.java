package io.tarry.scheduler;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static io.tarry.store.testing.SimulatedMachine.DATA;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.scheduler.testing.TestScheduler;
import io.tarry.store.testing.Message;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UnwritableTimerIndexTest {
    @AutoClose
    private final TestScheduler scheduler = new TestScheduler(1 << 20);

    @BeforeEach
    void start() {
        scheduler.machine().setHeapBytes(16 << 20);
        scheduler.start();
    }

    @ParameterizedTest
    @ValueSource(strings = {"due", "ids"})
    void timersAreRefusedWhileTheirIndexCannotBeWrittenAndNoneIsLost(String index) {
        scheduler
                .disk()
                .refuseToCreate(file -> file.startsWith(DATA.resolve("index").resolve(index)));
        var accepted = new AtomicInteger();

        assertThatThrownBy(() -> {
                    while (accepted.get() < 100) {
                        schedule(accepted.get());
                        accepted.incrementAndGet();
                    }
                })
                .isInstanceOf(KafkaStorageException.class)
                .hasMessageContaining("cannot write its index");
        scheduler.produce("orders", message("plain"));

        scheduler.disk().refuseToCreate(file -> false);
        scheduler.runFor(ofSeconds(2));
        schedule(accepted.getAndIncrement());
        scheduler.advance(ofHours(1));
        assertThat(scheduler.values("orders")).hasSize(1 + 1000 * accepted.get());
    }

    private void schedule(int round) {
        scheduler.produce(
                "orders",
                IntStream.range(0, 1000)
                        .mapToObj(i -> delayed("v", "1h").withHeader("x-delay-id", round + "-" + i))
                        .toArray(Message[]::new));
    }
}
