package io.tarry.broker.simulation;

import static io.tarry.store.testing.SimulatedMachine.DATA;
import static java.time.Duration.ofMillis;

import io.tarry.broker.testing.TestBroker;
import io.tarry.store.folder.StoreOpenException;
import io.tarry.store.testing.Crash;
import io.tarry.store.testing.SimulatedDisk;
import java.io.SyncFailedException;
import java.util.List;

/** Stops, kills, crashes or cuts the power to the broker, and then restarts it. */
final class Outages implements Part {
    private final Simulation simulation;
    private final EnvironmentFaults environmentFaults;
    private final TestBroker broker;
    private final SimulatedDisk disk;
    private final List<String> caches;

    Outages(Simulation simulation, EnvironmentFaults environmentFaults) {
        this.environmentFaults = environmentFaults;
        this.simulation = simulation;
        this.broker = simulation.broker;
        this.disk = broker.disk();
        this.caches = List.of(
                "consumequeue",
                "index",
                "checkpoint",
                simulation.oneOf(List.of("config/snapshot.a", "config/snapshot.b")));
    }

    @Override
    public void offer(Actions actions) {
        actions.sometimes(1, () -> restartAfter(this::stop));
        actions.sometimes(1, () -> restartAfter(this::kill));
        actions.always(1, () -> restartAfter(this::cutPower));
        actions.always(2, this::planCrash);
        actions.sometimes(1, this::planFailedSync);
    }

    @Override
    public void heal() {
        disk.cancelCrash();
        disk.failNextSync(path -> false);
    }

    /** Runs the action, and restarts the broker if it crashed or failed. */
    void survive(Runnable action) {
        try {
            action.run();
        } catch (Crash crash) {
            restartAfter(this::crash);
        }
        if (broker.failure().isPresent()) {
            restartAfter(this::stop);
        }
    }

    private void planCrash() {
        long changes = simulation.random.nextInt(25);
        simulation.note("plan a crash after " + changes + " changes to the disk");
        disk.crashAfter(changes);
    }

    private void planFailedSync() {
        int[] syncsLeft = {simulation.random.nextInt(8)};
        simulation.note("plan a failed sync after " + syncsLeft[0] + " good ones");
        disk.failNextSync(path -> syncsLeft[0]-- == 0);
    }

    private void restartAfter(Runnable ending) {
        simulation.tell(Part::stopping);
        ending.run();
        if (simulation.oneIn(3)) {
            broker.clock().advance(ofMillis(simulation.anyMagnitudeUpTo(600_000)));
        }
        if (simulation.oneIn(6)) {
            caches.stream().filter(cache -> simulation.oneIn(2)).forEach(this::wipe);
        }
        start();
    }

    void start() {
        while (true) {
            if (simulation.oneIn(4)) {
                planCrash();
            }
            try {
                simulation.note("start");
                broker.start();
                break;
            } catch (Crash crash) {
                crash();
            } catch (StoreOpenException failure) {
                afterFailure(failure.getCause() instanceof SyncFailedException cause ? cause : failure);
            }
        }
        simulation.tell(Part::recovered);
        simulation.tell(Part::flushed);
    }

    private void stop() {
        simulation.note("stop");
        boolean wasHealthy = broker.failure().isEmpty();
        try {
            broker.stop();
            Throwable failure = broker.failure().orElse(null);
            if (failure == null) {
                simulation.tell(Part::flushed);
            } else if (wasHealthy && isOutOfSpace(failure)) {
                simulation.note("no room for a last checkpoint, so the stop counts as a kill");
            } else {
                afterFailure(failure);
            }
        } catch (Crash crash) {
            crash();
        }
    }

    private void crash() {
        if (simulation.oneIn(3)) {
            kill();
        } else {
            cutPower();
        }
    }

    private void kill() {
        simulation.note("kill");
        broker.kill();
        broker.failure().filter(failure -> !(failure instanceof Crash)).ifPresent(this::afterFailure);
    }

    private void cutPower() {
        kill();
        simulation.note("cut the power");
        broker.cutPower();
        simulation.tell(Part::unflushedMayBeLost);
    }

    private void afterFailure(Throwable failure) {
        simulation.note("gave up: " + failure.getMessage());
        if (failure instanceof SyncFailedException) {
            afterFailedSync();
        } else if (isOutOfSpace(failure) && environmentFaults.tookLastBytes()) {
            environmentFaults.heal(); // This failure must lose no more data than a kill does.
        } else {
            throw new AssertionError("The broker gave up: " + failure, failure);
        }
    }

    private void afterFailedSync() {
        // Only the log's pages may stay in memory after a failed sync. For a cache file, replay writes the same bytes
        // into the mapping again. That marks the pages dirty on a real machine, but the simulated disk cannot detect
        // it.
        boolean logToo = simulation.oneIn(2);
        disk.evictPagesOfFailedSyncs(file -> logToo || !file.startsWith(DATA.resolve("commitlog")));
        simulation.tell(Part::unflushedMayBeLost);
    }

    private static boolean isOutOfSpace(Throwable failure) {
        return String.valueOf(failure.getMessage()).contains("No space left on device");
    }

    private void wipe(String cache) {
        simulation.note("delete " + cache);
        disk.wipe(DATA.resolve(cache));
        simulation.tell(Part::historyMayBeInexact);
    }
}
