package io.tarry.broker.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tarry.broker.find.FoundRecord;
import io.tarry.broker.find.KeyQuery;
import io.tarry.store.testing.Received;
import java.util.List;

/**
 * Looks up a key whenever the broker has caught up, and expects exactly the records that a consumer would find by
 * reading.
 */
final class KeySearchWorkload implements Part {
    private final Simulation simulation;

    KeySearchWorkload(Simulation simulation) {
        this.simulation = simulation;
    }

    @Override
    public void caughtUp(long wallMs) {
        simulation.model.anyPartition().ifPresent(this::findAKey);
    }

    private void findAKey(ModelPartition partition) {
        List<Received> records = partition.audit();
        if (records.isEmpty()) {
            return;
        }
        String key = simulation.oneOf(records).key();
        KeyQuery query = KeyQuery.of(partition.topic.name, UTF_8.encode(key));
        List<Long> found =
                simulation.broker.await(simulation.broker.broker().keySearch().find(query)).records().stream()
                        .filter(record -> record.partition() == partition.index)
                        .map(FoundRecord::offset)
                        .toList();
        List<Long> expected = records.stream()
                .filter(record -> record.key().equals(key))
                .map(Received::offset)
                .toList();
        Violation.check(
                found.equals(expected), "%s has %s at %s, but the key index finds %s", partition, key, expected, found);
    }
}
