package io.tarry.broker.simulation;

import static io.tarry.store.testing.SimulatedMachine.DATA;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import io.tarry.broker.testing.DiskDamage;
import io.tarry.broker.testing.Fetched;
import io.tarry.broker.testing.TestBroker;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.folder.StoreOpenException;
import io.tarry.store.testing.Received;
import io.tarry.store.testing.SimulatedDisk;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.protocol.Errors;

/**
 * Ends a simulation by flipping one bit in the stopped broker's files. The broker may refuse to start, set a timer
 * aside, or fail a fetch, as long as it reports the damage. Whatever it does serve must be what it served before, with
 * nothing left out.
 */
final class BitRot {
    enum Result {
        HARMLESS,
        REFUSED_TO_START,
        FETCH_FAILED,
        SET_ASIDE
    }

    private final Simulation simulation;
    private final TestBroker broker;

    BitRot(Simulation simulation) {
        this.simulation = simulation;
        this.broker = simulation.broker;
    }

    Result strike(Path under) {
        simulation.tell(Part::stopping);
        broker.stop();
        broker.start();
        simulation.tell(Part::recovered);
        Map<ModelPartition, List<Received>> before = new LinkedHashMap<>();
        simulation.model.partitions().forEach(partition -> before.put(partition, partition.audit()));
        broker.stop();
        flipABit(under);
        try {
            broker.start();
        } catch (StoreOpenException refusal) {
            Violation.check(refusal.getCause() instanceof DamagedFileException, "The damage is not named: %s", refusal);
            return Result.REFUSED_TO_START;
        }
        long failedFetches = before.entrySet().stream()
                .mapToLong(each -> failedFetches(each.getKey(), each.getValue()))
                .sum();
        return failedFetches > 0 ? Result.FETCH_FAILED : releaseEverything();
    }

    private void flipABit(Path under) {
        SimulatedDisk disk = broker.disk();
        List<Path> files = disk.filesUnder(under).stream()
                .filter(file -> DiskDamage.writtenBytes(disk, file) > 0)
                .toList();
        if (!files.isEmpty()) {
            Path file = simulation.oneOf(files);
            int at = placeIn(disk, file);
            simulation.note("flip a bit in byte " + at + " of " + file);
            disk.flipBit(file, at, simulation.random.nextInt(Byte.SIZE));
        }
        if (under.endsWith("commitlog") && simulation.oneIn(4)) {
            simulation.note("delete the checkpoint");
            disk.wipe(DATA.resolve("checkpoint"));
        }
    }

    /** Chooses the byte to damage. Pending timers are a small part of the log, so half of the flips target one. */
    private int placeIn(SimulatedDisk disk, Path file) {
        int anywhere = simulation.random.nextInt(DiskDamage.writtenBytes(disk, file));
        return simulation.oneIn(2)
                ? anywhere
                : simulation.model.partitions().stream()
                        .flatMap(ModelPartition::pendingIds)
                        .mapToInt(id -> DiskDamage.indexOf(disk, file, id))
                        .filter(at -> at >= 0)
                        .findFirst()
                        .orElse(anywhere);
    }

    /** Fetches from each offset, and expects either an error or the records from there on. */
    private int failedFetches(ModelPartition partition, List<Received> records) {
        int failed = 0;
        for (int i = 0; i < records.size(); i++) {
            long offset = records.get(i).offset();
            Fetched fetched = broker.peek(partition.topic.name, partition.index, offset);
            if (fetched.error() == Errors.CORRUPT_MESSAGE) {
                failed++;
                continue;
            }
            List<Received> served = partition.recordsOf(fetched, offset);
            Violation.check(
                    !served.isEmpty() && Collections.indexOfSubList(records, served) == i,
                    "A fetch of %s from %d skips or serves damage silently",
                    partition,
                    offset);
        }
        return failed;
    }

    private Result releaseEverything() {
        simulation.tell(Part::recovered);
        broker.clock().advance(ofMillis(Math.max(simulation.model.lastDueMs() - broker.nowMs(), 0)));
        try {
            broker.machine().runFor(ofSeconds(2));
        } catch (Violation violation) {
            if (violation.getCause() instanceof CorruptRecordException) {
                return Result.FETCH_FAILED;
            }
            // The model reports a timer that was set aside as lost or overtaken.
            if (hasSetOneAside()) {
                return Result.SET_ASIDE;
            }
            throw violation;
        }
        Violation.check(broker.failure().isEmpty(), "The damage has stopped the broker: %s", broker.failure());
        if (hasSetOneAside()) {
            return Result.SET_ASIDE;
        }
        simulation.tell(part -> part.caughtUp(broker.nowMs()));
        return Result.HARMLESS;
    }

    /** Whether the broker has set a damaged timer aside. This also turns off the model's checks after each step. */
    private boolean hasSetOneAside() {
        broker.runner().afterEachStep(() -> {});
        long setAside = broker.await(broker.broker().timers().stats()).setAside();
        Violation.check(setAside <= 1, "One flipped bit has had %d records set aside", setAside);
        return setAside == 1;
    }
}
