package io.tarry.store.env;

import java.io.IOException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;

/** Runs each agent on a thread of its own. */
public final class ThreadRunner implements AgentRunner {
    private static final long POOL_IDLE_SECONDS = 60;

    @Override
    public Running start(String name, Agent agent, Consumer<Throwable> onFailure) {
        var loop = new AgentLoop(name, agent, onFailure);
        agent.onWake(loop::wake);
        agent.onLend(loop::lend);
        loop.thread.start();
        return loop;
    }

    @Override
    public Pool pool(String name, int threads) {
        int shard = ShardLabel.current();
        var executor = new ThreadPoolExecutor(
                threads,
                threads,
                POOL_IDLE_SECONDS,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(),
                task -> newThread(name, shard, task));
        executor.allowCoreThreadTimeOut(true);
        return new Pool() {
            @Override
            public void execute(Runnable task) {
                executor.execute(task);
            }

            @Override
            public void stop() {
                executor.shutdown();
                uninterruptibly(() -> executor.awaitTermination(Long.MAX_VALUE, TimeUnit.NANOSECONDS));
            }
        };
    }

    private static Thread newThread(String name, int shard, Runnable task) {
        var thread = new Thread(ShardLabel.labelled(shard, task), "tarry-" + name + (shard == 0 ? "" : "-" + shard));
        thread.setDaemon(true);
        return thread;
    }

    /**
     * Waits even if the thread is interrupted. Returning early would let the caller unmap files that the other thread
     * is still reading.
     */
    private static void uninterruptibly(Wait wait) {
        boolean interrupted = false;
        while (true) {
            try {
                wait.run();
                break;
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private interface Wait {
        void run() throws InterruptedException;
    }

    private static final class AgentLoop implements Running {
        private final Agent agent;
        private final Consumer<Throwable> onFailure;
        private final Thread thread;
        /**
         * The lock of the thread that is doing the agent's work, which is either the agent's own thread or a lent one.
         */
        private final ReentrantLock turn = new ReentrantLock();

        private final Runnable briefTurn = this::takeBriefTurn;
        private volatile boolean woken;
        private volatile boolean stopped;

        AgentLoop(String name, Agent agent, Consumer<Throwable> onFailure) {
            this.agent = agent;
            this.onFailure = onFailure;
            this.thread = newThread(name, ShardLabel.current(), this::run);
        }

        private void run() {
            try {
                for (woken = false; !stopped; woken = false) {
                    long sleepNs = takeTurn();
                    if (sleepNs == Agent.IDLE && !woken) {
                        LockSupport.park();
                    } else if (sleepNs > 0 && !woken) {
                        LockSupport.parkNanos(sleepNs);
                    }
                }
            } catch (Throwable failure) {
                onFailure.accept(failure);
            }
        }

        private long takeTurn() throws IOException {
            turn.lock();
            try {
                return stopped ? Agent.BUSY : agent.work();
            } catch (Throwable failure) {
                stopped = true;
                throw failure;
            } finally {
                turn.unlock();
            }
        }

        void lend() {
            if (Thread.currentThread() instanceof LendableThread lendable) {
                lendable.runWhenFree(briefTurn);
            } else {
                wake();
            }
        }

        private void takeBriefTurn() {
            boolean needsOwnThread = true;
            if (!woken && turn.tryLock()) {
                try {
                    needsOwnThread = !stopped && agent.workBriefly();
                } catch (Throwable failure) {
                    stopped = true;
                    onFailure.accept(failure);
                } finally {
                    turn.unlock();
                }
            }
            if (needsOwnThread) {
                wake();
            }
        }

        void wake() {
            if (!woken) {
                woken = true;
                LockSupport.unpark(thread);
            }
        }

        @Override
        public void stop() {
            turn.lock();
            try {
                stopped = true;
            } finally {
                turn.unlock();
            }
            wake();
            uninterruptibly(thread::join);
        }
    }
}
