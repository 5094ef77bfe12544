package io.tarry.store.env;

import java.util.concurrent.Executor;
import java.util.function.Consumer;

/** Gives threads to agents and to blocking tasks. */
public interface AgentRunner {
    /** Runs the agent until it is stopped or throws. */
    Running start(String name, Agent agent, Consumer<Throwable> onFailure);

    /** Threads for tasks that may block. They exist only while there is work. */
    Pool pool(String name, int threads);

    /** Something that runs in the background. */
    interface Running {
        /** Returns when the work in hand is finished. Whatever that work owned then belongs to the caller. */
        void stop();
    }

    /** An executor that can be stopped. */
    interface Pool extends Executor, Running {}
}
