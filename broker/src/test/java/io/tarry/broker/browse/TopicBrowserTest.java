package io.tarry.broker.browse;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.broker.find.RecordPoint;
import io.tarry.broker.testing.TestBroker;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.testing.Message;
import io.tarry.store.testing.TestBatch;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TopicBrowserTest {
    @AutoClose
    private final TestBroker broker = new TestBroker(1, 16 << 20).start();

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 7, 1000})
    void pagesInEitherDirectionGiveEachRecordOnceInTheOrderOfAppending(int limit) throws Exception {
        broker.createTopic("t", 3, Map.of());
        var random = new Random(limit);
        var sent = new ArrayList<String>();
        for (int batches = 0; batches < 30; batches++) {
            List<String> values = IntStream.range(0, 1 + random.nextInt(5))
                    .mapToObj(n -> "v" + (sent.size() + n))
                    .toList();
            sent.addAll(values);
            append(random.nextInt(3), values);
        }

        assertThat(readAll(/* forwards= */ true, limit)).isEqualTo(sent);
        assertThat(readAll(/* forwards= */ false, limit)).isEqualTo(sent);
    }

    @Test
    void pageEndsAtItsSizeLimitAndTheNextGoesOnFromThere() throws Exception {
        broker.createTopic("t", 3, Map.of());
        List<String> sent =
                IntStream.range(0, 24).mapToObj(n -> n + "x".repeat(300_000)).toList();
        for (int first = 0; first < sent.size(); first += 3) {
            append(first % 2, sent.subList(first, first + 3));
        }

        assertThat(read(RecordPoint.END, /* forwards= */ false, 1000).records()).hasSize(13);
        assertThat(readAll(/* forwards= */ true, 1000).equals(sent)).isTrue();
        assertThat(readAll(/* forwards= */ false, 1000).equals(sent)).isTrue();
    }

    private void append(int partition, List<String> values) {
        broker.await(broker.send(
                "t",
                partition,
                TestBatch.batch(values.stream().map(Message::message).toList()).encode()));
    }

    private BrowsedPage read(RecordPoint from, boolean forwards, int limit) throws DamagedFileException {
        return broker.broker()
                .topicBrowser()
                .read(broker.partition("t", 0).topic().partitions(), from, forwards, limit);
    }

    private List<String> readAll(boolean forwards, int limit) throws DamagedFileException {
        var values = new ArrayList<String>();
        for (RecordPoint from = forwards ? RecordPoint.START : RecordPoint.END; from != null; ) {
            BrowsedPage page = read(from, forwards, limit);
            assertThat(page.records()).hasSizeBetween(1, limit);
            assertThat((forwards ? page.previous() : page.next()) == null)
                    .as("this is the first page")
                    .isEqualTo(values.isEmpty());
            values.addAll(
                    forwards ? values.size() : 0,
                    page.records().stream()
                            .map(item -> UTF_8.decode(item.record().value()).toString())
                            .toList());
            from = forwards ? page.next() : page.previous();
        }
        return values;
    }
}
