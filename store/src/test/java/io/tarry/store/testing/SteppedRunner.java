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

    /** Stands in for an event loop. */
    public SteppedLoop loop(String name) {
        return new SteppedLoop(name, this, clock);
    }

    /**
     * Keeps a running agent from its turns, as a hung disk or a starved thread would. The pause ends with the process.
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

    /** Lets a test look at the state between any two turns. */
    public void afterEachStep(Runnable check) {
        afterStep = check;
    }

    /** Runs one agent until it rests, paused or not, while the others stand still. These turns count as no steps. */
    public void runAlone(String name) {
        for (Role role : List.copyOf(roles)) {
            while (role.name.equals(name) && role.dueNs <= clock.monotonicNs() && roles.contains(role)) {
                role.takeTurn();
            }
        }
    }

    /** Gives a turn to one agent that has something to do. Returns false if none has. */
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

    /** Steps until only the passing of time could cause more work. */
    public void settle() {
        for (int steps = 0; step(); steps++) {
            if (steps == MAX_STEPS_TO_SETTLE) {
                throw new AssertionError("The agents never come to rest: " + roles);
            }
        }
    }

    /** How long until the first sleep ends, or {@link Agent#IDLE}. */
    long sleepNs() {
        long dueNs = roles.stream()
                .filter(role -> !paused.contains(role.name))
                .mapToLong(role -> role.dueNs)
                .min()
                .orElse(Agent.IDLE);
        return dueNs == Agent.IDLE ? Agent.IDLE : Math.max(dueNs, clock.monotonicNs()) - clock.monotonicNs();
    }

    /** Drops every agent and task where it stands. */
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

        /** Sometimes the agent's own thread is busy. */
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
                death = crash; // The lender may be inside a future, which would swallow it.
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
