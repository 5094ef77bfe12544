package io.tarry.broker.shards;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.broker.cluster.ShardCall;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ShardSimulationTest {
    /** {@code -Dsimulation.seed=N} replays one seed, and with {@code -Dsimulation.seeds=M} runs that many from there. */
    private static final long FIRST_SEED = Long.getLong("simulation.seed", 1);

    private static final long SEEDS =
            Long.getLong("simulation.seeds", Long.getLong("simulation.seed") == null ? 200 : 1);

    @Test
    void transactionsAreWholeThroughLostRepeatedAndLateCallsAndCrashes() {
        var events = new TreeSet<String>();
        var outcomes = new HashSet<SpanningTransaction.Outcome>();
        for (long seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
            try (var simulation = new ShardSimulation(seed)) {
                simulation.runWithFaults();
                events.addAll(simulation.cluster.calls.events());
                outcomes.addAll(simulation.outcomes());
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("Seed " + seed + " has failed", e);
            }
        }
        if (SEEDS > 1) {
            for (ShardCall call : List.of(
                    ShardCall.ENLIST,
                    ShardCall.APPLY_OUTCOME,
                    ShardCall.COPY_METADATA,
                    ShardCall.CONFIRM_TRANSACTION)) {
                assertThat(events)
                        .contains(
                                call + " lost",
                                call + " repeated",
                                call + " delayed",
                                call + " answer lost",
                                call + " answer delayed");
            }
            assertThat(outcomes).containsExactlyInAnyOrder(SpanningTransaction.Outcome.values());
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void commitSurvivesACrashAtEveryStep(boolean transactionV2) {
        int step = 0;
        for (boolean hasCrashed = true; hasCrashed; step++) {
            try (var simulation = new ShardSimulation(FIRST_SEED)) {
                hasCrashed = simulation.runWithCrashAt(step, transactionV2);
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("A crash at step " + step + " was not survived", e);
            }
        }
        assertThat(step).isGreaterThan(50);
    }

    @Test
    void coordinatorThatTakesALostOutcomeAsAppliedIsCaught() {
        var random = new Random(1);
        assertThat(firstFailureWith((call, body) -> call == ShardCall.APPLY_OUTCOME && random.nextInt(10) == 0))
                .hasMessageContaining("the open transactions in");
    }

    @Test
    void coordinatorThatDoesNotSendCancelsFirstIsCaught() {
        // The last two bytes of the call are its step, of which 1 schedules the timers and cancels, and a flag.
        assertThat(firstFailureWith((call, body) -> call == ShardCall.APPLY_OUTCOME && body.get(body.limit() - 2) == 1))
                .hasMessageContaining("cancelled by a commit that has been seen");
    }

    private static Throwable firstFailureWith(SimulatedCalls.PlantedFault fault) {
        for (long seed = 1; seed <= 300; seed++) {
            var simulation = new ShardSimulation(seed);
            simulation.cluster.calls.plant(fault);
            try (simulation) {
                simulation.runWithFaults();
            } catch (AssertionError caught) {
                return caught;
            }
        }
        throw new AssertionError("No seed noticed");
    }
}
