package io.tarry.it.differential;

import io.tarry.it.harness.RunningBroker;
import io.tarry.it.harness.Wire;
import java.util.List;
import java.util.function.Consumer;

/**
 * Plays scenarios to one broker.
 *
 * @param loginPort where a guest logs in, on a broker that has such a listener
 * @param awaitMetadata waits until a change to topics or settings has taken effect, where the answer does not say so
 */
record Player(RunningBroker broker, int loginPort, Consumer<Wire> awaitMetadata) {
    Player(RunningBroker broker, Consumer<Wire> awaitMetadata) {
        this(broker, broker.port(), awaitMetadata);
    }

    Transcript play(List<Scenario> scenarios, Plan plan) {
        var transcript = new Transcript();
        for (Scenario scenario : scenarios) {
            for (int round = 0; round < scenario.roundCount(plan.versions()); round++) {
                var script = new Script(this, plan, scenario, round, transcript);
                try (script) {
                    scenario.story().accept(script);
                } catch (RuntimeException | AssertionError e) {
                    transcript.addBreakdown("%s, in round %d after \"%s\": %s"
                            .formatted(scenario.name(), round, script.lastLabel(), e));
                    break; // Later rounds would most likely time out in the same way.
                }
            }
        }
        return transcript;
    }

    /** Everything that decides which requests are sent. It must be the same for both brokers. */
    record Plan(Versions versions, long seed, long nowMs) {}
}
