package io.tarry.bench;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;

/**
 * Runs several trials so that their measured runs alternate. The machine's speed drifts, and taking turns makes that affect every broker alike.
 * Each trial has a thread of its own, but only one of them runs at any time.
 */
final class Turns {
    /** A fair semaphore hands the turn to the trial that has waited longest. */
    private final Semaphore turn = new Semaphore(1, /* fair= */ true);

    /** Returns when all trials have ended. If any has failed, it throws the first such failure. */
    void runAll(List<Bench.Run> trials) throws InterruptedException, ExecutionException {
        ExecutorService threads = Executors.newCachedThreadPool();
        try {
            for (Future<Boolean> outcome :
                    threads.invokeAll(trials.stream().map(this::inTurn).toList())) {
                outcome.get();
            }
        } finally {
            threads.shutdown();
        }
    }

    private Callable<Boolean> inTurn(Bench.Run trial) {
        return () -> {
            turn.acquire();
            try {
                trial.run();
                return true;
            } finally {
                turn.release();
            }
        };
    }

    /** Lets each of the other trials go on up to its next run. Only a trial may call this. */
    void pass() {
        turn.release();
        turn.acquireUninterruptibly();
    }
}
