package io.tarry.store.env;

import java.util.concurrent.Executor;
import java.util.function.Consumer;

/** Provides the threads for agents and for blocking tasks. */
public interface AgentRunner {
    /** Runs the agent until it is stopped or throws. */
    Running start(String name, Agent agent, Consumer<Throwable> onFailure);

    /** Creates a thread pool for tasks that may block. Its threads exist only while there is work. */
    Pool pool(String name, int threads);

    /** A handle for stopping an agent or a pool. */
    interface Running {
        /**
         * Stops the background work, and waits until the work in progress has finished. The caller may then use the
         * state that the stopped threads owned.
         */
        void stop();
    }

    /** An executor that can be stopped. */
    interface Pool extends Executor, Running {}
}
