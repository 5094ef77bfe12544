package io.tarry.broker;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static io.tarry.store.testing.SimulatedMachine.DATA;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ofHours;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.broker.find.KeyPage;
import io.tarry.broker.find.KeyQuery;
import io.tarry.broker.testing.TestBroker;
import io.tarry.store.testing.Message;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UnwritableIndexTest {
    @AutoClose
    private final TestBroker broker = new TestBroker(1, 1 << 20);

    @BeforeEach
    void start() {
        broker.machine().setHeapBytes(16 << 20);
        broker.start().createTopic("orders");
    }

    @Test
    void keyIndexTurnsItselfOffAndIsRebuiltAtTheNextStart() {
        broker.disk().refuseToCreate(file -> file.startsWith(DATA.resolve("index/keys")));
        for (int round = 0; round < 40; round++) {
            broker.produce("orders", thousand(round, key -> message("v").withKey(key)));
        }

        assertThat(broker.broker().keyIndex().isOff()).isTrue();
        assertThat(broker.values("orders")).hasSize(40_000);
        assertThatThrownBy(() -> find("39-7")).hasMessageContainingAll("index/keys", "restart");

        broker.disk().refuseToCreate(file -> false);
        broker.restart();
        assertThat(find("0-7").records()).hasSize(1);
        assertThat(find("39-7").records()).hasSize(1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"due", "ids"})
    void timersAreRefusedWhileTheirIndexCannotBeWrittenAndNoneIsLost(String index) {
        broker.disk()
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
        broker.produceEach("orders", "plain");

        broker.disk().refuseToCreate(file -> false);
        broker.runFor(ofSeconds(2));
        schedule(accepted.getAndIncrement());
        broker.advance(ofHours(1));
        assertThat(broker.values("orders")).hasSize(1 + 1000 * accepted.get());
    }

    private void schedule(int round) {
        broker.produce("orders", thousand(round, id -> delayed("v", "1h").withHeader("x-delay-id", id)));
    }

    private KeyPage find(String key) {
        return broker.await(broker.broker().keySearch().find(KeyQuery.of("orders", UTF_8.encode(key))));
    }

    private static Message[] thousand(int round, Function<String, Message> named) {
        return IntStream.range(0, 1000)
                .mapToObj(i -> named.apply(round + "-" + i))
                .toArray(Message[]::new);
    }
}
