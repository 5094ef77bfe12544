package io.tarry.broker.simulation;

import static io.tarry.store.testing.SimulatedMachine.DATA;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SimulationTest {
    /**
     * {@code -Dsimulation.seed=N} replays one seed, and with {@code -Dsimulation.seeds=M} runs that many from there.
     */
    private static final long FIRST_SEED = Long.getLong("simulation.seed", 1);

    private static final long SEEDS =
            Long.getLong("simulation.seeds", Long.getLong("simulation.seed") == null ? 500 : 1);

    private static final int REPORTED_FAILURES = 10;

    @Test
    void brokerKeepsItsPromisesThroughAnyFaults() {
        List<Throwable> failures = LongStream.range(FIRST_SEED, FIRST_SEED + SEEDS)
                .mapToObj(seed -> catchThrowable(new Simulation(seed)::run))
                .filter(Objects::nonNull)
                .limit(REPORTED_FAILURES)
                .toList();

        assertThat(failures).isEmpty();
    }

    @Test
    void seedAlwaysProducesTheSameEvents() {
        var first = new Simulation(1);
        var second = new Simulation(1);

        first.run();
        second.run();

        assertThat(first.eventLog()).contains("cut the power").isEqualTo(second.eventLog());
    }

    @Test
    void simulationsReachTheCasesThatTheModelChecks() {
        var events = new StringBuilder();
        for (long seed = 1; seed <= 40; seed++) {
            var simulation = new Simulation(seed);
            simulation.run();
            simulation.eventLog().forEach(events::append);
        }

        assertThat(List.of(
                        "was cut off",
                        "is ignored",
                        "goes on at",
                        "has compared the history",
                        "was moved",
                        "has been paused",
                        "gave up",
                        "delete consumequeue",
                        "has expired",
                        "compacted away the tombstone",
                        "p commits",
                        "p aborts",
                        "arrive late",
                        "is refused: InvalidProducerEpoch"))
                .allMatch(event -> events.indexOf(event) >= 0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"commitlog/.+", "commitlog", "consumequeue/.+", "config"})
    void removingOneKindOfSyncIsCaught(String ignored) {
        Throwable caught = LongStream.rangeClosed(1, 50)
                .mapToObj(seed -> {
                    var simulation = new Simulation(seed);
                    simulation
                            .broker
                            .disk()
                            .ignoreSyncs(path -> DATA.relativize(path)
                                    .toString()
                                    .replace('\\', '/')
                                    .matches(ignored));
                    return catchThrowable(simulation::run);
                })
                .filter(Objects::nonNull)
                .findFirst()
                .orElseThrow(() -> new AssertionError("No seed noticed"));

        assertThat(caught.getMessage().lines().findFirst().orElseThrow())
                .startsWith("Seed ")
                .containsAnyOf("lost", "Starting would lose data");
    }

    @Test
    void flippedBitInTheLogIsReportedAndNeverServedOrSkipped() {
        assertThat(resultsOfBitRotIn("commitlog", 150)).containsExactlyInAnyOrder(BitRot.Result.values());
    }

    @Test
    void flippedBitInAQueueIsReportedAndNeverSkipsARecord() {
        assertThat(resultsOfBitRotIn("consumequeue", 100)).contains(BitRot.Result.FETCH_FAILED);
    }

    private static Set<BitRot.Result> resultsOfBitRotIn(String folder, int seeds) {
        var results = EnumSet.noneOf(BitRot.Result.class);
        for (long seed = FIRST_SEED; seed < FIRST_SEED + seeds; seed++) {
            var simulation = new Simulation(seed);
            simulation.runThen(() -> results.add(new BitRot(simulation).strike(DATA.resolve(folder))));
        }
        return results;
    }
}
