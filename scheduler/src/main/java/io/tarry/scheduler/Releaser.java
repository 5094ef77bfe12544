package io.tarry.scheduler;

import static java.util.Objects.requireNonNullElse;

import io.tarry.scheduler.index.Timer;
import io.tarry.store.Chore;
import io.tarry.store.Mailbox;
import io.tarry.store.Store;
import io.tarry.store.env.Agent;
import io.tarry.store.env.Clock;
import io.tarry.store.file.DamagedFileException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.PriorityQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * The scheduler's thread. It sleeps until the earliest timer is due, and releases in steps of bounded size, a few in
 * flight at once. It owns the {@link Ledger}; other threads reach that through its inbox.
 */
final class Releaser extends Agent {
    private static final int MAX_STEP_BYTES = 512 * 1024;
    private static final int MAX_STEPS_IN_FLIGHT = 4;
    private static final int FULL_INBOX_WEIGHT = 128 * 1024;
    /** How many withdrawn timers one turn passes over. */
    private static final int MAX_SKIPPED = 4096;
    /** Sleeps are measured on the monotonic clock, so this bounds how late a step of the wall clock makes a record. */
    private static final long MAX_SLEEP_MS = 1000;

    private static final long RETRY_NS = TimeUnit.MILLISECONDS.toNanos(100);

    /** Something that only this thread can answer. */
    interface Question<T> {
        T answer() throws IOException;
    }

    private final Store store;
    private final Clock clock;
    private final Destination.Directory directory;
    private final Withdrawals withdrawals;
    private final Ledger ledger;
    private final Tally tally;
    private final ReadAhead readAhead;
    private final Mailbox inbox;
    private final List<ReleaseStep> inFlight = new ArrayList<>();
    /** The arrivals as of which releases outside the steps were planned, until those end. */
    private final PriorityQueue<Long> otherPlans = new PriorityQueue<>();

    private ReleaseStep.Chain chain;
    /** Whether a step was left out, so that no other may start until those in flight have ended. */
    private boolean chainIsBroken;

    private long retryAtNs;
    /** Shrinks while cancels keep overtaking steps, so that release still gets on. */
    private int stepBytes = MAX_STEP_BYTES;

    private volatile boolean paused;
    /** When this thread will next look at its inbox unasked. */
    private volatile long wakesAtMs = Long.MAX_VALUE;

    private volatile boolean wakesForEveryFrame;

    Releaser(
            Store store,
            Clock clock,
            Destination.Directory directory,
            Withdrawals withdrawals,
            Ledger ledger,
            Tally tally,
            ReadAhead readAhead) {
        this.store = store;
        this.clock = clock;
        this.directory = directory;
        this.withdrawals = withdrawals;
        this.ledger = ledger;
        this.tally = tally;
        this.readAhead = readAhead;
        this.inbox = new Mailbox(FULL_INBOX_WEIGHT, store::wakeWriter);
        this.chain = new ReleaseStep.Chain(withdrawals, this::isPaused, clock);
        this.retryAtNs = clock.monotonicNs();
    }

    Mailbox inbox() {
        return inbox;
    }

    boolean isPaused() {
        return paused;
    }

    void setPaused(boolean value) {
        paused = value;
        wake();
    }

    /** Called by the writer with all that one frame means for the ledger. */
    void frameCommitted(List<Chore> changes, int weight, long earliestDueMs) {
        inbox.post(weight, () -> {
            for (Chore change : changes) {
                change.run();
            }
        });
        if (earliestDueMs < wakesAtMs || inbox.isWorthWakingFor() || wakesForEveryFrame) {
            wake();
        }
    }

    /** Keeps the counts up to date from now on, because one is near its limit. Any thread may call this. */
    void wakeForEveryFrame() {
        wakesForEveryFrame = true;
    }

    /** Runs a chore on this thread, after all that has committed. Any thread may call this. */
    void post(Chore chore) {
        inbox.post(0, chore);
        wake();
    }

    /** The same, with an answer. A file that cannot be read fails only the question. */
    <T> CompletableFuture<T> ask(Question<T> question) {
        var answer = new CompletableFuture<T>();
        post(() -> {
            try {
                answer.complete(question.answer());
            } catch (DamagedFileException e) {
                answer.completeExceptionally(e);
            }
        });
        return answer;
    }

    List<Timer> timersInFlight() {
        return inFlight.stream().flatMap(step -> step.timers().stream()).toList();
    }

    /** Has the writer remember all withdrawals from now on, until the result is run on this thread. */
    Chore beginPlan() {
        Long arrivedThrough = ledger.arrivedThrough();
        otherPlans.add(arrivedThrough);
        return () -> otherPlans.remove(arrivedThrough);
    }

    private void stepEnded(ReleaseStep step) {
        inFlight.remove(step);
        if (step.outcome() == ReleaseStep.Outcome.APPENDED) {
            tally.noteRelease(step.timers(), step.appendTimeMs(), clock.monotonicNs());
            stepBytes = Math.min(2 * stepBytes, MAX_STEP_BYTES);
            return;
        }
        ledger.due().putBack(step.timers());
        chainIsBroken = true;
        if (step.outcome() == ReleaseStep.Outcome.OVERTAKEN) {
            stepBytes = Math.max(stepBytes / 4, 1);
        } else {
            retryAtNs = clock.monotonicNs() + RETRY_NS;
        }
    }

    @Override
    public long work() throws IOException {
        inbox.drain();
        long oldestPlan =
                inFlight.isEmpty() ? ledger.arrivedThrough() : inFlight.get(0).plannedThrough();
        withdrawals.seenThrough(Math.min(oldestPlan, requireNonNullElse(otherPlans.peek(), oldestPlan)));
        long nowMs = clock.wallMs();
        long sleepNs = releaseNextStep(nowMs);
        boolean readingAhead = !paused && readAhead.advance(nowMs, this::wake);
        if (ledger.workSome() || readingAhead) {
            sleepNs = BUSY;
        }
        wakesAtMs = sleepNs == IDLE ? Long.MAX_VALUE : nowMs + TimeUnit.NANOSECONDS.toMillis(sleepNs);
        return inbox.isEmpty() ? sleepNs : BUSY; // Mail may have been judged by the old wake-up time.
    }

    /** Drops timers that are no longer pending from the front of the index. Returns false if there may be more. */
    boolean skipToPending() throws IOException {
        for (int skipped = 0; skipped < MAX_SKIPPED; skipped++) {
            Timer first = ledger.due().peek();
            if (first == null || ledger.isPending(first)) {
                return true;
            }
            ledger.due().removeFirst();
        }
        return false;
    }

    private long releaseNextStep(long nowMs) throws IOException {
        if (!skipToPending()) {
            return BUSY;
        }
        Timer first = ledger.due().peek();
        if (first == null
                || paused
                || !store.isLeading()
                || inFlight.size() == MAX_STEPS_IN_FLIGHT
                || (chainIsBroken && !inFlight.isEmpty())) {
            return IDLE;
        }
        if (first.dueMs() > nowMs) {
            return TimeUnit.MILLISECONDS.toNanos(Math.min(first.dueMs() - nowMs, MAX_SLEEP_MS));
        }
        long backOffNs = retryAtNs - clock.monotonicNs();
        if (backOffNs > 0) {
            return backOffNs;
        }
        if (inFlight.isEmpty()) {
            chain = new ReleaseStep.Chain(withdrawals, this::isPaused, clock);
            chainIsBroken = false;
        }
        List<Timer> due = takeDue(nowMs);
        if (!due.isEmpty()) {
            var delivery = new Delivery(store.log(), directory, due, nowMs);
            var step = new ReleaseStep(delivery, ledger.arrivedThrough(), chain, ended -> post(() -> stepEnded(ended)));
            inFlight.add(step);
            store.submit(step);
        }
        return BUSY;
    }

    private List<Timer> takeDue(long nowMs) throws IOException {
        var due = new ArrayList<Timer>();
        long roomBytes = Math.min(stepBytes, store.log().maxEntryBytes());
        for (Timer next; (next = ledger.due().peek()) != null && next.dueMs() <= nowMs; ) {
            roomBytes -= next.bytes() + ReleaseStep.MAX_GROWTH_BYTES;
            if (roomBytes < 0 && !due.isEmpty()) {
                break;
            }
            ledger.due().removeFirst();
            if (ledger.isPending(next)) {
                due.add(next);
            }
        }
        return due;
    }
}
