package io.tarry.broker.simulation;

import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.random.RandomGenerator;

/**
 * A weighted random choice of the next action. Each simulation skews the weights differently and leaves some actions
 * out. An even mix would miss bugs that need a long quiet period, or a burst of one action.
 */
final class Actions {
    private static final int[] SKEWS = {0, 1, 2, 2, 6};

    private final RandomGenerator random;
    private final NavigableMap<Integer, Runnable> byFirstTicket = new TreeMap<>();
    private int tickets;

    Actions(RandomGenerator random) {
        this.random = random;
    }

    /** Adds an action that some simulations leave out. */
    void sometimes(int weight, Runnable action) {
        add(weight * SKEWS[random.nextInt(SKEWS.length)], action);
    }

    /** Adds an action that every simulation includes. */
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
