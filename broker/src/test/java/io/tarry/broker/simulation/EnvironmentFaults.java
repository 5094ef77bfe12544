package io.tarry.broker.simulation;

import static java.time.Duration.ofMillis;

import io.tarry.broker.testing.TestBroker;
import java.util.List;

/** Injects faults around a running broker: time passes or jumps, threads hang, and the disk fills. */
final class EnvironmentFaults implements Part {

    /** With this much space left, the store can notice in time that the disk is filling, and so must keep running. */
    private static final int SAFE_FREE_BYTES = 64 * 1024;

    private final Simulation simulation;
    private final TestBroker broker;
    private boolean tookLastBytes;

    EnvironmentFaults(Simulation simulation) {
        this.simulation = simulation;
        this.broker = simulation.broker;
    }

    @Override
    public void offer(Actions actions) {
        actions.always(15, this::runAWhile);
        actions.always(10, this::jumpClock);
        actions.sometimes(2, this::stepWallClock);
        actions.sometimes(3, this::hangAnAgent);
        actions.sometimes(1, this::fillDisk);
        actions.sometimes(3, broker.disk()::writeBackSome);
        actions.always(5, this::heal);
    }

    @Override
    public void heal() {
        broker.runner().resumeAll();
        broker.disk().leaveFree(1L << 40);
        tookLastBytes = false;
    }

    /** Whether the disk was filled so suddenly that the store is allowed to stop. */
    boolean tookLastBytes() {
        return tookLastBytes;
    }

    private void runAWhile() {
        long ms = simulation.anyMagnitudeUpTo(2_000);
        simulation.note("run for " + ms + " ms");
        broker.machine().runFor(ofMillis(ms));
    }

    /** Advances the clock without running pending work, as in a long pause of the whole process. */
    private void jumpClock() {
        long ms = simulation.anyMagnitudeUpTo(60_000);
        simulation.note("leap " + ms + " ms");
        broker.clock().advance(ofMillis(ms));
    }

    private void stepWallClock() {
        long ms = simulation.anyMagnitudeUpTo(3_600_000) * (simulation.oneIn(2) ? 1 : -1);
        simulation.note("step the wall clock by " + ms + " ms");
        broker.clock().stepWall(ofMillis(ms));
    }

    private void hangAnAgent() {
        String name = simulation.oneOf(broker.runner().names());
        simulation.note("hang the " + name);
        broker.runner().pause(name);
    }

    private void fillDisk() {
        long freeBytes = simulation.oneOf(List.of(0, 8 * 1024, SAFE_FREE_BYTES));
        tookLastBytes |= freeBytes < SAFE_FREE_BYTES;
        simulation.note("leave " + freeBytes + " bytes free");
        broker.disk().leaveFree(freeBytes);
        simulation.tell(Part::historyMayBeInexact);
    }
}
