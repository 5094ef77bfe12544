package io.tarry.broker;

import static io.tarry.store.testing.Message.delayed;
import static io.tarry.store.testing.Message.message;
import static io.tarry.store.testing.SimulatedMachine.DATA;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tarry.broker.find.KeyPage;
import io.tarry.broker.find.KeyQuery;
import io.tarry.broker.testing.TestBroker;
import io.tarry.store.testing.Message;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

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

    @Test
    void plainRecordsAreAcceptedWhileProducersOfDelayedOnesGetAStorageError() {
        broker.disk().refuseToCreate(file -> file.startsWith(DATA.resolve("index/due")));

        assertThatThrownBy(() -> IntStream.range(0, 100).forEach(this::schedule))
                .isInstanceOf(KafkaStorageException.class);
        broker.produceEach("orders", "plain");

        assertThat(broker.values("orders")).containsExactly("plain");
        // A clean stop writes the index.
        broker.disk().refuseToCreate(file -> false);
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
