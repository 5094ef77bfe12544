package io.tarry.store.testing;

import io.tarry.store.env.Agent;
import io.tarry.store.env.AgentRunner;
import io.tarry.store.env.Clock;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;

/**
 * Runs all agents and pools on the test's thread, a step at a time, in a seeded order. An agent runs only when it was
 * woken or its sleep is over, so a missed wake-up shows as work that never happens.
 */
public final class SteppedRunner implements AgentRunner {
    private static final int MAX_STEPS_TO_SETTLE = 1_000_000;

    private final Clock clock;
    private final RandomGenerator random;
    private final List<Role> roles = new ArrayList<>();
    private final Set<String> paused = new HashSet<>();
    private Runnable afterStep = () -> {};

    public SteppedRunner(Clock clock, RandomGenerator random) {
        this.clock = clock;
        this.random = random;
    }

    @Override
    public Running start(String name, Agent agent, Consumer<Throwable> onFailure) {
        var role = new Role(name, agent, onFailure);
        agent.onWake(() -> role.dueNs = Long.MIN_VALUE);
        agent.onLend(role::lend);
        roles.add(role);
        return () -> roles.remove(role);
    }

    @Override
    public Pool pool(String name, int threads) {
        return loop(name);
    }

    /** Returns an executor that replaces an event loop. */
    public SteppedLoop loop(String name) {
        return new SteppedLoop(name, this, clock);
    }

    /**
     * Stops scheduling an agent, as if its disk hung or its thread were starved. Killing the process also ends the
     * pause.
     */
    public void pause(String name) {
        if (!names().contains(name)) {
            throw new IllegalArgumentException("No agent is called " + name + ". There are " + names() + ".");
        }
        paused.add(name);
    }

    public void resumeAll() {
        paused.clear();
    }

    public List<String> names() {
        return roles.stream().map(role -> role.name).toList();
    }

    /** Sets a check that runs after each step. */
    public void afterEachStep(Runnable check) {
        afterStep = check;
    }

    /**
     * Runs only this agent, even if it is paused, until it is idle. The check from {@link #afterEachStep} does not run.
     */
    public void runAlone(String name) {
        for (Role role : List.copyOf(roles)) {
            while (role.name.equals(name) && role.dueNs <= clock.monotonicNs() && roles.contains(role)) {
                role.takeTurn();
            }
        }
    }

    /** Runs one step of a randomly chosen agent that has work. Returns false if none has any. */
    public boolean step() {
        Role chosen = null;
        int ready = 0;
        for (Role role : roles) {
            if (role.dueNs <= clock.monotonicNs() && !paused.contains(role.name) && random.nextInt(++ready) == 0) {
                chosen = role;
            }
        }
        if (chosen != null) {
            chosen.takeTurn();
            afterStep.run();
        }
        return chosen != null;
    }

    /** Runs steps until all agents are idle or asleep. */
    public void settle() {
        for (int steps = 0; step(); steps++) {
            if (steps == MAX_STEPS_TO_SETTLE) {
                throw new AssertionError("The agents never come to rest: " + roles);
            }
        }
    }

    /** The time until the first sleeping agent is due to run, or {@link Agent#IDLE} if none is. */
    long sleepNs() {
        long dueNs = roles.stream()
                .filter(role -> !paused.contains(role.name))
                .mapToLong(role -> role.dueNs)
                .min()
                .orElse(Agent.IDLE);
        return dueNs == Agent.IDLE ? Agent.IDLE : Math.max(dueNs, clock.monotonicNs()) - clock.monotonicNs();
    }

    /** Discards every agent and task, without letting them finish. */
    void kill() {
        roles.clear();
        paused.clear();
    }

    private final class Role {
        private final String name;
        private final Agent agent;
        private final Consumer<Throwable> onFailure;
        private long dueNs = Long.MIN_VALUE;
        private Crash death;

        Role(String name, Agent agent, Consumer<Throwable> onFailure) {
            this.name = name;
            this.agent = agent;
            this.onFailure = onFailure;
        }

        /**
         * Runs the agent's brief work on the caller's turn, or at random only wakes it, as if its own thread were busy.
         */
        void lend() {
            try {
                if (death != null
                        || !roles.contains(this)
                        || paused.contains(name)
                        || random.nextBoolean()
                        || agent.workBriefly()) {
                    agent.wake();
                }
            } catch (Crash crash) {
                // Rethrow it on the agent's next turn. The caller may be inside a future, which would swallow it.
                death = crash;
                agent.wake();
            } catch (IOException failure) {
                roles.remove(this);
                onFailure.accept(failure);
            }
        }

        void takeTurn() {
            if (death != null) {
                throw death;
            }
            dueNs = Agent.IDLE;
            try {
                long sleepNs = agent.work();
                if (sleepNs < Agent.IDLE - clock.monotonicNs()) {
                    dueNs = Math.min(dueNs, clock.monotonicNs() + sleepNs);
                }
            } catch (IOException | RuntimeException failure) {
                roles.remove(this);
                onFailure.accept(failure);
            }
        }

        @Override
        public String toString() {
            return name + (dueNs <= clock.monotonicNs() ? " (busy)" : "");
        }
    }
}
