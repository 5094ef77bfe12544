package io.tarry.broker.simulation;

import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.random.RandomGenerator;

/**
 * What can happen next. Each run skews the weights anew and leaves some actions out, since a fault that needs a long
 * calm or a burst of one thing hides from an even mix.
 */
final class Actions {
    private static final int[] SKEWS = {0, 1, 2, 2, 6};

    private final RandomGenerator random;
    private final NavigableMap<Integer, Runnable> byFirstTicket = new TreeMap<>();
    private int tickets;

    Actions(RandomGenerator random) {
        this.random = random;
    }

    /** Adds an action that some runs go without. */
    void sometimes(int weight, Runnable action) {
        add(weight * SKEWS[random.nextInt(SKEWS.length)], action);
    }

    /** Adds an action that every run has. */
    void always(int weight, Runnable action) {
        add(weight * SKEWS[random.nextInt(1, SKEWS.length)], action);
    }

    void runOne() {
        byFirstTicket.floorEntry(random.nextInt(tickets)).getValue().run();
    }

    private void add(int weight, Runnable action) {
        if (weight > 0) {
            byFirstTicket.put(tickets, action);
            tickets += weight;
        }
    }
}
